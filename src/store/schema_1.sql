-- The Python agent-box may have made some of these tables already, with more columns.
CREATE TABLE IF NOT EXISTS mcp_servers (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, server_config TEXT NOT NULL,
    description TEXT, homepage TEXT, docs TEXT, tags TEXT NOT NULL DEFAULT '[]'
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS mcp_server_agents (
    mcp_server_id TEXT NOT NULL REFERENCES mcp_servers (id) ON DELETE CASCADE, agent_type TEXT NOT NULL,
    PRIMARY KEY (mcp_server_id, agent_type)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS skills (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, description TEXT, directory TEXT,
    repo_owner TEXT, repo_name TEXT, repo_branch TEXT, readme_url TEXT,
    content_hash TEXT, installed_at INTEGER, updated_at INTEGER
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS skill_agents (
    skill_id TEXT NOT NULL REFERENCES skills (id) ON DELETE CASCADE, agent_type TEXT NOT NULL,
    PRIMARY KEY (skill_id, agent_type)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS prompts (
    id TEXT NOT NULL, app_type TEXT NOT NULL, name TEXT NOT NULL, content TEXT NOT NULL, description TEXT,
    PRIMARY KEY (id, app_type)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS providers (
    id TEXT NOT NULL, app_type TEXT NOT NULL, name TEXT NOT NULL, settings_config TEXT NOT NULL,
    PRIMARY KEY (id, app_type)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS profiles (name TEXT PRIMARY KEY, agent_type TEXT NOT NULL, description TEXT) WITHOUT ROWID;

-- Where each manifest was last applied from.
CREATE TABLE IF NOT EXISTS manifests (name TEXT PRIMARY KEY, path TEXT NOT NULL) WITHOUT ROWID;
-- Which manifests own which rows, with a hash of what each declared. `agent` is empty but for prompts and providers.
CREATE TABLE IF NOT EXISTS row_owners (
    kind TEXT NOT NULL, id TEXT NOT NULL, agent TEXT NOT NULL, manifest TEXT NOT NULL, hash TEXT NOT NULL,
    PRIMARY KEY (kind, id, agent, manifest)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS operations (
    id INTEGER PRIMARY KEY, time INTEGER NOT NULL, command TEXT NOT NULL, state TEXT NOT NULL, undoes INTEGER,
    summary TEXT NOT NULL, skipped TEXT NOT NULL DEFAULT '[]', bytes INTEGER NOT NULL
);
-- Apart from `operations`, so that closing one doesn't write these long texts again.
CREATE TABLE IF NOT EXISTS operation_details (id INTEGER PRIMARY KEY, plan TEXT NOT NULL, work TEXT NOT NULL);
