-- A commit that is cut off while it waits for a synchronous replica becomes visible all the same,
-- so its receipt would acknowledge what a promotion can still lose. Locking a row writes to the
-- log, so this returns only when the replica has that, and all that came before it.
SELECT FROM installation FOR KEY SHARE
