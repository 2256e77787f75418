"""Single sign-on: access tokens of an OpenID Connect provider, in place of Taskloom's own."""
