// An OpenID Connect provider on loopback: node provider.js PORT '{"keys": [...]}'.
// It signs with the first key, and adds the claims in a token request's X-Claims header.
// At its login form, the claims are the user name.
import Provider from "oidc-provider";

const [port, jwks] = process.argv.slice(2);
const { keys } = JSON.parse(jwks);

const provider = new Provider(`http://127.0.0.1:${port}`, {
  jwks: { keys },
  clients: [
    {
      client_id: "tests",
      client_secret: "secret",
      grant_types: ["client_credentials"],
      response_types: [],
      id_token_signed_response_alg: keys[0].alg,
    },
    {
      client_id: "dashboard",
      token_endpoint_auth_method: "none",
      // As a native client, it may come back to any port of loopback.
      application_type: "native",
      redirect_uris: ["http://127.0.0.1/auth/sso/callback"],
      id_token_signed_response_alg: keys[0].alg,
    },
  ],
  features: {
    clientCredentials: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo: (_context, audience) => ({
        audience,
        scope: "tasks",
        accessTokenFormat: "jwt",
        jwt: { sign: { alg: keys[0].alg, kid: keys[0].kid } },
      }),
    },
  },
  formats: {
    customizers: {
      jwt: (context, _token, { payload }) => {
        Object.assign(payload, JSON.parse(context.get("x-claims") || payload.sub));
      },
    },
  },
});

provider.listen(Number(port), "127.0.0.1");
