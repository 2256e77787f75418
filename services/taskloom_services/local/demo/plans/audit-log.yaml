# Each task takes its agent some twenty seconds. Those with `assign_to` wait for your review.
id: audit-log
title: Keep an audit log
tasks:
  - {id: events, title: List the events to record, priority: high}
  - {id: storage, title: Choose where the log is stored}
  - {id: retention, title: Decide how long entries are kept, assign_to: coder}
  - {id: recorder, title: Write the recorder, depends_on: [events, storage]}
  - {id: sign-ins, title: Record each sign-in, depends_on: [recorder]}
  - {id: resets, title: Record each password reset, depends_on: [recorder]}
  - {id: search, title: Add the search endpoint, depends_on: [sign-ins]}
  - {id: viewer, title: Build the page that shows it, depends_on: [search]}
  - {id: pruning, title: Delete old entries, depends_on: [retention]}
  - {id: announce, title: Announce it, depends_on: [viewer, resets, pruning], assign_to: coder}
