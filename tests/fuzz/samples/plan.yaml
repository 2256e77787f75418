id: login
title: Ship login
x-shared: &shared
  priority: High
  tags: [auth, "1.10"]
tasks:
  - id: schema
    title: Design the café schema
    <<: *shared
    due: 31 Jan 2030
    timeout_minutes: 90
  - id: api
    title: "Write the API: v2"
    depends_on: [schema]
    description: |
      Two lines
      of text.
    metadata: {ticket: 12, urgent: true}
  - Write the help page
