CREATE TABLE actors (
    name TEXT PRIMARY KEY,
    tenant TEXT NOT NULL,
    -- Set for an agent.
    sponsor TEXT,
    -- A JSON list. For an agent it narrows the sponsor's roles, and NULL leaves them whole.
    roles TEXT,
    created BIGINT NOT NULL
);

-- Tokens, browser sessions and sign-in links. Only their hashes are kept.
CREATE TABLE credentials (
    hash TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    actor TEXT NOT NULL,
    created BIGINT NOT NULL,
    expires BIGINT
);

-- The stop switch. An empty `agent` stands for all of the tenant's.
CREATE TABLE freezes (
    tenant TEXT NOT NULL,
    agent TEXT NOT NULL,
    actor TEXT NOT NULL,
    reason TEXT NOT NULL,
    since BIGINT NOT NULL,
    PRIMARY KEY (tenant, agent)
);
