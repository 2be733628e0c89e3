# Neo4j with Browser, and `kg serve` on one of its repositories. See docs/serving.md.
name: kg

services:
  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    environment:
      NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD:?choose one of 8 or more characters, with no slash}"
      NEO4J_server_memory_heap_max__size: ${NEO4J_HEAP:-2g}
      NEO4J_server_memory_pagecache_size: ${NEO4J_PAGECACHE:-1g}
      NEO4J_dbms_usage__report_enabled: "false"
    ports:
      - "127.0.0.1:7474:7474"
      - "127.0.0.1:7687:7687"
    volumes:
      - neo4j:/data
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:7474"]
      interval: 5s
      start_period: 2m

  kg:
    build: .
    init: true
    restart: unless-stopped
    command:
      - --store
      - "neo4j://neo4j/${KG_REPOSITORY:?give the name that you will push the repository under}"
      - serve
      - --host
      - 0.0.0.0  # inside the container; `ports` keeps it to this machine
    environment:
      NEO4J_USERNAME: neo4j
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?}
      # A token that is not set is generated at each start, and shown by `docker compose logs kg`.
      KG_TOKEN: ${KG_TOKEN:-}
      KG_OPERATOR_TOKEN: ${KG_OPERATOR_TOKEN:-}
    ports:
      - "127.0.0.1:7437:7437"
    volumes:
      - kg:/state
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      neo4j:
        condition: service_healthy

volumes:
  neo4j:
  kg:
