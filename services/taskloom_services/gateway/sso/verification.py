"""Whether an access token is the provider's, is meant for us, and still holds."""

import contextlib
from typing import Any, Final

import jwt
from jwt.types import Options

from taskloom.errors import Unauthenticated
from taskloom_services.gateway.sso.settings import SignOnSettings
from taskloom_services.gateway.sso.signing_keys import SigningKeys

#: No HMAC: its secret would be the published key, which anybody can sign with.
ALGORITHMS: Final = (
    *("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"),
    *("ES256", "ES384", "ES512", "EdDSA"),
)

Claims = dict[str, Any]


async def verified_claims(token: str, keys: SigningKeys, settings: SignOnSettings) -> Claims:
    try:
        # Expiry comes first, or an outage of the provider would keep an old token's stream open.
        unverified: Options = {"verify_signature": False, "verify_exp": True}
        header = jwt.decode_complete(token, options=unverified)["header"]
        algorithm = header.get("alg")
        if algorithm not in ALGORITHMS:
            raise jwt.InvalidAlgorithmError("It is not signed with a public-key algorithm")
        for key in await keys.named(header.get("kid")):
            if key.get("alg", algorithm) == algorithm:
                with contextlib.suppress(jwt.InvalidSignatureError, jwt.InvalidKeyError):
                    return _decode(token, jwt.PyJWK(key, algorithm), settings)
        raise jwt.InvalidSignatureError("None of the provider's keys signed it")
    except jwt.ExpiredSignatureError:
        raise Unauthenticated(
            "The access token has expired.", f"Get a new one from {settings.issuer}."
        ) from None
    except jwt.PyJWTError as error:
        raise Unauthenticated(
            f"The access token is not valid: {ascii(str(error))[1:-1]:.200}.",
            f"Get one from {settings.issuer} for the audience {settings.audience}.",
        ) from None


def _decode(token: str, key: jwt.PyJWK, settings: SignOnSettings) -> Claims:
    return jwt.decode(
        token,
        key,
        ALGORITHMS,
        issuer=settings.issuer,
        audience=settings.audience,
        # Checking `iat` would refuse fresh tokens whenever the provider's clock is ahead of ours.
        options={"require": ["exp", "sub"], "verify_iat": False},
    )
