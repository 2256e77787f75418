moved_workspace AS (
    UPDATE workspaces SET seq = {2}, next_number = {3}, highest_number = {4}, partition = {5}
    WHERE name = {0} AND seq = {1}
    RETURNING 1
), workspace_swapped AS (
    SELECT require_swapped(count(*), 1) FROM moved_workspace
)
