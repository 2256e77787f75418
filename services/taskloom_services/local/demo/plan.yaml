id: password-reset
title: Let users reset a forgotten password
tasks:
  - id: design
    title: Decide how reset links expire
    priority: high
  - id: schema
    title: Add the table of reset tokens
    depends_on: [design]
  - id: email-text
    title: Write the reset email
    depends_on: [design]
  - id: form
    title: Build the form for a new password
    depends_on: [design]
  - id: api
    title: Add the endpoints that issue and redeem a token
    priority: high
    depends_on: [schema]
  - id: mailer
    title: Send the email through the mail relay
    description: The relay's address is in mail.env.
    depends_on: [email-text]
  - id: rate-limit
    title: Limit requests for each address
    depends_on: [api]
  - id: help-page
    title: Update the help page
    priority: low
    depends_on: [form]
  - id: end-to-end
    title: Test the whole flow in a browser
    depends_on: [api, form, mailer]
  - id: release
    title: Release it
    depends_on: [end-to-end, rate-limit, help-page]
