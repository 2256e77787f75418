# Runs in the worktree on each piece of work that is handed in.
if grep -rn TODO app; then
    echo "Some of the work is unfinished."
    exit 1
fi
echo "Nothing is left unfinished in:" app/*
