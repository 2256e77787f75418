"""`python -m taskloom_services.cli`."""

from taskloom_services.cli import main

main()
