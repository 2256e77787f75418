# taskloom plan examples/plan.yaml
# taskloom work --jobs 3 --until-done -- sh -c 'echo "did $TASKLOOM_TASK"'
id: login
title: Ship login
description: People sign in with an email address and a password.
tasks:
  - id: schema
    title: Design the accounts schema
    kind: code
    priority: high
    tags: [backend]
    scope: [db/migrations]
    acceptance_criteria:
      - Email addresses are unique, whatever their case.
      - Only a hash of each password is stored.

  - id: threats
    title: List the threats to a login form
    kind: research

  - id: api
    title: Write the session API
    description: |
      POST /session signs in, and DELETE /session signs out.
      Limit the attempts for each account.
    kind: code
    priority: high
    tags: [backend]
    depends_on: [schema, threats]
    max_retries: 2

  - id: form
    title: Build the login form
    kind: code
    tags: [frontend]
    depends_on: [threats]

  - id: guide
    title: Write the help page
    kind: writing
    priority: low
    depends_on: [form]

  - id: launch
    title: Turn login on for everybody
    kind: maintenance
    depends_on: [api, form, guide]
