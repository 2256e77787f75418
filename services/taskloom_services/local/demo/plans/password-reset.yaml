id: password-reset
title: Let users reset a forgotten password
tasks:
  - id: schema
    title: Add the table of reset tokens
    priority: high
  - id: mailer
    title: Send the link through the mail relay
  - id: form
    title: Build the form for a new password
    depends_on: [schema]
  - id: release
    title: Release it
    depends_on: [form, mailer]
