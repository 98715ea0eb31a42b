-- Keys and indexes, which all start with the account.
--
-- A lookup by key must find exactly one usable index, or PostgreSQL may scan a whole account whenever its
-- statistics take that account for small. So every index but a primary key is partial: a link's index
-- is for rows that have the link, and a list's index is for queries that say `account_id > 0`.

CREATE EXTENSION IF NOT EXISTS pg_trgm;
CREATE EXTENSION IF NOT EXISTS btree_gin;

ALTER TABLE round DROP CONSTRAINT round_pkey, ADD PRIMARY KEY (account_id, id);
CREATE INDEX round_newest ON round (account_id, started_at, id) WHERE account_id > 0;
CREATE INDEX round_slowest ON round (account_id, coalesce(duration_ms, -1), id) WHERE account_id > 0;
CREATE INDEX round_costliest ON round (account_id, coalesce(cost_usd, -1), id) WHERE account_id > 0;
CREATE INDEX round_status ON round (account_id, status, started_at, id) WHERE status <> 'SUCCEEDED';
CREATE INDEX round_retried ON round (account_id, started_at, id) WHERE retried;
CREATE INDEX round_conversation ON round (account_id, conversation_id, started_at) WHERE conversation_id IS NOT NULL;
CREATE INDEX round_visitor ON round (account_id, visitor_id, started_at) WHERE visitor_id IS NOT NULL;
CREATE INDEX round_widget ON round (account_id, widget_id, started_at) WHERE widget_id IS NOT NULL;
CREATE INDEX round_models ON round USING gin (account_id, models) WITH (gin_pending_list_limit = 256)
    WHERE account_id > 0;

ALTER TABLE call DROP CONSTRAINT call_pkey, ADD PRIMARY KEY (account_id, id), SET (toast_tuple_target = 4080);
CREATE INDEX call_group ON call (account_id, group_id) WHERE group_id IS NOT NULL;
CREATE INDEX call_job ON call (account_id, job_id, started_at, id) WHERE job_id IS NOT NULL;
CREATE INDEX call_newest ON call (account_id, started_at, id) WHERE account_id > 0 AND NOT internal;
CREATE INDEX call_slowest ON call (account_id, duration_ms, id) WHERE account_id > 0 AND NOT internal;
CREATE INDEX call_costliest ON call (account_id, coalesce(cost_usd, -1), id) WHERE account_id > 0 AND NOT internal;
CREATE INDEX call_status ON call (account_id, status, started_at, id) WHERE status <> 'SUCCEEDED';
CREATE INDEX call_names ON call USING gin (account_id, models, providers, tool_names)
    WITH (gin_pending_list_limit = 256) WHERE account_id > 0 AND NOT internal;

ALTER TABLE attempt DROP CONSTRAINT attempt_pkey, ADD PRIMARY KEY (account_id, call_id, number);
CREATE INDEX attempt_time ON attempt (account_id, started_at) WHERE account_id > 0;

ALTER TABLE call_words DROP CONSTRAINT call_words_pkey, REPLICA IDENTITY FULL, SET (toast_tuple_target = 8160);
CREATE INDEX call_words_group ON call_words (account_id, group_id);
CREATE INDEX call_words_search ON call_words USING gin (account_id, words gin_trgm_ops) WHERE account_id > 0;

ALTER TABLE tool_run DROP CONSTRAINT tool_run_pkey, ADD PRIMARY KEY (account_id, id);
CREATE INDEX tool_run_round ON tool_run (account_id, round_id) WHERE round_id IS NOT NULL;
CREATE INDEX tool_run_job ON tool_run (account_id, job_id, started_at, id) WHERE job_id IS NOT NULL;
CREATE INDEX tool_run_invocation ON tool_run (account_id, invocation_id) WHERE invocation_id IS NOT NULL;
CREATE INDEX tool_run_newest ON tool_run (account_id, started_at, id) WHERE account_id > 0;
CREATE INDEX tool_run_name ON tool_run (account_id, tool_name, started_at) WHERE account_id > 0;
CREATE INDEX tool_run_toolkit ON tool_run (account_id, toolkit, started_at) WHERE toolkit IS NOT NULL;
CREATE INDEX tool_run_status ON tool_run (account_id, status, started_at) WHERE status <> 'SUCCEEDED';
CREATE INDEX tool_run_failure ON tool_run (account_id, failure_kind, started_at) WHERE failure_kind IS NOT NULL;
CREATE INDEX tool_run_http_status ON tool_run (account_id, http_status, started_at) WHERE http_status IS NOT NULL;
CREATE INDEX tool_run_retried ON tool_run (account_id, started_at, id) WHERE retry_count > 0;
CREATE INDEX tool_run_search ON tool_run USING gin (account_id, search_text gin_trgm_ops)
    WITH (gin_pending_list_limit = 1024) WHERE account_id > 0;

ALTER TABLE feedback DROP CONSTRAINT feedback_pkey, ADD PRIMARY KEY (account_id, id);
CREATE INDEX feedback_call ON feedback (account_id, rated_call_id) WHERE rated_call_id IS NOT NULL;
CREATE INDEX feedback_round ON feedback (account_id, round_id) WHERE round_id IS NOT NULL;
CREATE INDEX feedback_visitor ON feedback (account_id, visitor_id) WHERE visitor_id IS NOT NULL;
CREATE INDEX feedback_newest ON feedback (account_id, created_at, id) WHERE account_id > 0;
CREATE INDEX feedback_rating ON feedback (account_id, rating, created_at, id) WHERE account_id > 0;
CREATE INDEX feedback_reason ON feedback (account_id, reason, created_at) WHERE reason IS NOT NULL;
CREATE INDEX feedback_triage ON feedback (account_id, triage_state, created_at) WHERE account_id > 0;
CREATE INDEX feedback_search ON feedback USING gin (account_id, search_text gin_trgm_ops)
    WITH (gin_pending_list_limit = 256) WHERE account_id > 0;

ALTER TABLE triage_change DROP CONSTRAINT triage_change_pkey, ADD PRIMARY KEY (account_id, feedback_id, version);

ALTER TABLE job DROP CONSTRAINT job_pkey, ADD PRIMARY KEY (account_id, id);
CREATE INDEX job_newest ON job (account_id, created_at, id) WHERE account_id > 0;
CREATE INDEX job_status ON job (account_id, status, created_at) WHERE account_id > 0;
CREATE INDEX job_trigger ON job (account_id, trigger, created_at) WHERE account_id > 0;
CREATE INDEX job_owner ON job (account_id, owner, created_at) WHERE owner IS NOT NULL;

ALTER TABLE job_step DROP CONSTRAINT job_step_pkey, ADD PRIMARY KEY (account_id, id);
CREATE INDEX job_step_job ON job_step (account_id, job_id, started_at, id) WHERE job_id IS NOT NULL;

ALTER TABLE job_approval DROP CONSTRAINT job_approval_pkey, ADD PRIMARY KEY (account_id, id);
CREATE INDEX job_approval_job ON job_approval (account_id, job_id, requested_at, id) WHERE job_id IS NOT NULL;
CREATE INDEX job_approval_pending ON job_approval (account_id, job_id) WHERE status = 'PENDING';

ALTER TABLE job_event DROP CONSTRAINT job_event_pkey, ADD PRIMARY KEY (account_id, id);
CREATE INDEX job_event_job ON job_event (account_id, job_id, occurred_at, id) WHERE job_id IS NOT NULL;
CREATE INDEX job_event_oldest ON job_event (account_id, occurred_at, id) WHERE account_id > 0;

ALTER TABLE violation DROP CONSTRAINT violation_pkey, ADD PRIMARY KEY (account_id, id);
CREATE INDEX violation_newest ON violation (account_id, occurred_at, id) WHERE account_id > 0;
CREATE INDEX violation_policy ON violation (account_id, policy_version, occurred_at) WHERE policy_version IS NOT NULL;
CREATE INDEX violation_search ON violation USING gin (account_id, reasons, search_text gin_trgm_ops)
    WITH (gin_pending_list_limit = 256) WHERE account_id > 0;

ALTER TABLE staged_trace DROP CONSTRAINT staged_trace_pkey, ADD PRIMARY KEY (account_id, key, part);
CREATE INDEX staged_trace_visitor ON staged_trace (account_id, visitor_id) WHERE visitor_id IS NOT NULL;
CREATE INDEX staged_trace_conversation ON staged_trace (account_id, conversation_id) WHERE conversation_id IS NOT NULL;
CREATE INDEX staged_trace_expiry ON staged_trace (account_id, expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX staged_trace_source ON staged_trace (account_id, source, end_us) WHERE source IS NOT NULL;

ALTER TABLE usage_rollup DROP CONSTRAINT usage_rollup_pkey,
    ADD PRIMARY KEY (account_id, minutes, start, model, provider, lane), SET (fillfactor = 80);
ALTER TABLE tool_rollup DROP CONSTRAINT tool_rollup_pkey,
    ADD PRIMARY KEY (account_id, minutes, start, tool_name, toolkit, lane), SET (fillfactor = 80);
