# An application beside Analogizer, which calls it by its service name with a key.
include:
  - compose.yaml

services:
  app:
    image: curlimages/curl:8.14.1
    environment:
      KEY: ${ANALOGIZER_API_KEY:?set it to a secret for the two containers to share}
    entrypoint: [sh, -c]
    command:
      - 'curl --silent --fail-with-body --header "Authorization: Bearer $$KEY" http://analogizer:8000/api/v1/models'
    depends_on:
      analogizer:
        condition: service_healthy
