# Stands in for a coding agent. It gets the task's brief on standard input, in the task's worktree.
brief=$(cat)
mkdir -p app

was_told() {
    printf '%s\n' "$brief" | grep -q "$1"
}

write() {
    cat > "app/$1"
    echo "Wrote app/$1."
}

take_time() {
    for step in "Reading the brief" "Looking at the code" "Writing a test" "Making it pass"; do
        echo "$step."
        sleep $((3 + ${#TASKLOOM_TASK} / 2))
    done
}

case $TASKLOOM_TASK in
schema)
    column="token text"
    if was_told "hash of the token"; then
        echo "The reviewer is right: a token is as good as a password."
        column="token_hash bytea"
    fi
    write schema.sql <<SQL
CREATE TABLE password_resets (
    $column PRIMARY KEY,
    account bigint NOT NULL REFERENCES accounts,
    expires_at timestamptz NOT NULL
);
SQL
    ;;
mailer)
    if ! was_told mail.example.com; then
        echo "Nothing says which mail relay to use."
        exit 1
    fi
    echo "relay = mail.example.com" | write mailer.ini
    ;;
form)
    echo '<form method="post"><input type="password" name="password"></form>' | write form.html
    ;;
release)
    echo "Password reset, made of:" app/* | write RELEASE.txt
    ;;
*)
    take_time
    printf '%s\n' "$brief" | write "$TASKLOOM_TASK.md"
    ;;
esac
