"""What a browser needs of the gateway: the dashboard's files, and signing in with a cookie."""
