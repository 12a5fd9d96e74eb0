version: "3.9"
name: shop
include: [cache.yml]
x-common: &common
  restart: unless-stopped
  env_file: [./private.env]
services:
  db:
    <<: *common
    image: postgres:${PG_TAG:-16}
    container_name: shop-db
    profiles: [data]
    ports: ["${DB_PORT:-5432}:5432"]
    environment:
      - POSTGRES_PASSWORD=${PASSWORD:?set a password}
      - DSN=postgres://shop:${PASSWORD}@db
      - PRICE=$$5
      - PASSED_ON
      - FROM_FILE
    healthcheck:
      test: pg_isready -U $$POSTGRES_USER
      retries: ${RETRIES}
    volumes:
      - data:/var/lib/postgresql/data
      - ../schema:/schema
      - ${SCRATCH:-./scratch}:/scratch
      - ./local.conf:/local.conf
    networks:
      back: {ipv4_address: 172.28.0.5}
  web:
    build: {context: .., args: [PASSED_ON]}
    image: shop-web
    secrets: [token]
    configs: [motto]
    command: serve ${FLAGS}
    ports: ["0.0.0.0:3000-3001:3000-3001", "9229", "5353:53/udp"]
volumes:
  data: {external: true, name: shop-data}
networks:
  back:
    name: shop-back
    ipam: {config: [{subnet: 172.28.0.0/16}]}
secrets:
  token: {environment: TOKEN}
configs:
  motto: {environment: MOTTO}
