public_url: http://localhost:4790
database: postgres://gate:${POSTGRES_PASSWORD}@database/gate
