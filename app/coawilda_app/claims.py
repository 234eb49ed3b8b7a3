"""What the client, which signs a browser's token, and the service, which checks it, agree on."""

ALGORITHM = "HS256"
AUDIENCE = "coawilda"  # so that a token signed for another service with the same secret is of no use here
LONGEST_SECONDS = 24 * 3600
SECRET_LENGTH = 32  # the least; anyone who holds one token can try secrets against it offline
