# Stands in for a reviewing agent. Exit 0 approves, and any other rejects with what it printed.
if [ "$TASKLOOM_TASK" = schema ] && ! grep -q token_hash app/schema.sql; then
    echo "Whoever reads this table can take over any account. Store only a hash of the token."
    exit 1
fi
echo "This looks right."
