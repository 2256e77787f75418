(
    SELECT rank, recency, priority, number, document_bytes, document FROM unread
    WHERE status = ($3)[<position>]
        -- Finding nothing would mean reading every task of this status.
        AND EXISTS (SELECT FROM tallied WHERE status = ($3)[<position>] AND count > 0)
    ORDER BY rank, recency DESC, number
    LIMIT $15 + 1
)
