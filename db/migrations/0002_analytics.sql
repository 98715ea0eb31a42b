-- Keys and indexes follow the rules at the head of 0001_initial.sql.

-- The new tables.

ALTER TABLE erasure_mark DROP CONSTRAINT erasure_mark_pkey, ADD PRIMARY KEY (account_id, key);

ALTER TABLE source_day DROP CONSTRAINT source_day_pkey, ADD PRIMARY KEY (account_id, day, sender, writer),
    SET (fillfactor = 50);

ALTER TABLE round_move DROP CONSTRAINT round_move_pkey, ADD PRIMARY KEY (account_id, number, round_id);
CREATE INDEX round_move_round ON round_move (account_id, round_id) WHERE account_id > 0;

ALTER TABLE signature DROP CONSTRAINT signature_pkey, REPLICA IDENTITY FULL, SET (toast_tuple_target = 8160);
CREATE INDEX signature_group ON signature (account_id, group_id);
CREATE INDEX signature_time ON signature (account_id, quarter) WHERE account_id > 0;

ALTER TABLE rollup_span DROP CONSTRAINT rollup_span_pkey, ADD PRIMARY KEY (account_id, id);
CREATE UNIQUE INDEX rollup_span_time ON rollup_span (account_id, ends_at, source, starts_at) WHERE account_id > 0;

ALTER TABLE rollup DROP CONSTRAINT rollup_pkey, ADD PRIMARY KEY (account_id, span_id, id);

ALTER TABLE rollup_row DROP CONSTRAINT rollup_row_pkey, REPLICA IDENTITY FULL, SET (toast_tuple_target = 8160);
CREATE INDEX rollup_row_time ON rollup_row (account_id, rollup_id, starts_at) WHERE account_id > 0;
CREATE INDEX rollup_row_key_1 ON rollup_row (account_id, rollup_id, key_1) WHERE key_1 IS NOT NULL;
CREATE INDEX rollup_row_key_2 ON rollup_row (account_id, rollup_id, key_2) WHERE key_2 IS NOT NULL;
CREATE INDEX rollup_row_key_3 ON rollup_row (account_id, rollup_id, key_3) WHERE key_3 IS NOT NULL;

-- What the stored rows take from their rounds and calls. It comes before the new indexes, which it would slow.

UPDATE round SET fell_back = true FROM call
WHERE call.account_id = round.account_id AND call.round_id = round.id AND cardinality(call.models) > 1;

UPDATE call SET widget_id = round.widget_id FROM round
WHERE round.account_id = call.account_id AND round.id = call.round_id AND round.widget_id IS NOT NULL;

UPDATE tool_run SET widget_id = round.widget_id FROM round
WHERE round.account_id = tool_run.account_id AND round.id = tool_run.round_id AND round.widget_id IS NOT NULL;

-- A rating may name its call or round by the GraphQL id, unless a record has that very id.
DROP INDEX feedback_round;

UPDATE feedback SET rated_call_id = substr(call_id, length('call:') + 1)
WHERE call_id LIKE 'call:_%'
    AND NOT EXISTS (SELECT FROM call WHERE call.account_id = feedback.account_id AND call.id = feedback.call_id);

UPDATE feedback SET rated_round_id = round_id WHERE round_id IS NOT NULL;

UPDATE feedback SET rated_round_id = substr(round_id, length('round:') + 1)
WHERE round_id LIKE 'round:_%'
    AND NOT EXISTS (SELECT FROM round WHERE round.account_id = feedback.account_id AND round.id = feedback.round_id);

UPDATE feedback SET rated_call_id = round.answer_call_id FROM round
WHERE round.account_id = feedback.account_id AND round.id = feedback.rated_round_id
    AND feedback.rated_call_id IS NULL AND round.answer_call_id IS NOT NULL;

UPDATE feedback
SET rated_round_id = coalesce(feedback.rated_round_id, call.round_id),
    model = call.model, models = call.models, tool_names = call.tool_names
FROM call WHERE call.account_id = feedback.account_id AND call.id = feedback.rated_call_id AND NOT call.internal;

UPDATE feedback SET widget_id = round.widget_id FROM round
WHERE round.account_id = feedback.account_id AND round.id = feedback.rated_round_id AND round.widget_id IS NOT NULL;

CREATE INDEX feedback_round ON feedback (account_id, rated_round_id) WHERE rated_round_id IS NOT NULL;

-- A part's id holds its job's, and both together can be too long for an index entry.
DROP INDEX job_step_job;
DROP INDEX job_approval_job;
DROP INDEX job_event_job;
CREATE INDEX job_step_job ON job_step (account_id, job_id, started_at) WHERE job_id IS NOT NULL;
CREATE INDEX job_approval_job ON job_approval (account_id, job_id, requested_at) WHERE job_id IS NOT NULL;
CREATE INDEX job_event_job ON job_event (account_id, job_id, occurred_at) WHERE job_id IS NOT NULL;

-- With the cost, these rank conversations and visitors without reading a round.
DROP INDEX round_conversation;
DROP INDEX round_visitor;
CREATE INDEX round_conversation ON round (account_id, conversation_id, started_at) INCLUDE (cost_usd)
    WHERE conversation_id IS NOT NULL;
CREATE INDEX round_visitor ON round (account_id, visitor_id, started_at) INCLUDE (cost_usd)
    WHERE visitor_id IS NOT NULL;

-- For retention and erasure.
CREATE INDEX job_step_oldest ON job_step (account_id, started_at, id) WHERE account_id > 0;
CREATE INDEX job_approval_oldest ON job_approval (account_id, requested_at, id) WHERE account_id > 0;
CREATE INDEX job_approval_approver ON job_approval (account_id, approver, requested_at) WHERE approver IS NOT NULL;

CREATE INDEX staged_trace_round ON staged_trace (account_id, round_id) WHERE round_id IS NOT NULL;
CREATE INDEX staged_trace_opens ON staged_trace (account_id, key, opens_us) WHERE opens_us IS NOT NULL;
CREATE INDEX staged_trace_closes ON staged_trace (account_id, key, closes_us) WHERE closes_us IS NOT NULL;

CREATE INDEX attempt_unpriced ON attempt (account_id, provider, model) WHERE unpriced_attempt_count > 0;

-- The indexes of the filters by label, widget, agent and the like.
--
-- Each is for the rows that have such a value, so a sender who gives none pays nothing. Where a table has
-- several of these columns they share one GIN index, which keeps a repeated value in a byte or two a row.

CREATE INDEX round_labels ON round USING gin (account_id, labels)
    WITH (gin_pending_list_limit = 256) WHERE labels <> '{}';
CREATE INDEX round_fell_back ON round (account_id, started_at) WHERE fell_back;

CREATE INDEX call_context ON call USING gin (account_id, labels, widget_id, agent)
    WITH (gin_pending_list_limit = 256) WHERE labels <> '{}' OR widget_id IS NOT NULL OR agent IS NOT NULL;
CREATE INDEX call_sub_agent ON call (account_id, started_at) WHERE purpose = 'SUB_AGENT';
CREATE INDEX call_finish_reason ON call (account_id, finish_reason, started_at)
    WHERE finish_reason IN ('LENGTH', 'CONTENT_FILTER', 'ERROR', 'OTHER');

CREATE INDEX tool_run_context ON tool_run USING gin (account_id, labels, widget_id)
    WITH (gin_pending_list_limit = 256) WHERE labels <> '{}' OR widget_id IS NOT NULL;

CREATE INDEX feedback_context ON feedback USING gin (account_id, labels, widget_id, model, models, tool_names)
    WITH (gin_pending_list_limit = 256) WHERE account_id > 0;
CREATE INDEX feedback_assignee ON feedback (account_id, triage_assignee, created_at)
    WHERE triage_assignee IS NOT NULL;

CREATE INDEX job_names ON job USING gin (account_id, labels, name)
    WITH (gin_pending_list_limit = 256) WHERE account_id > 0;
CREATE INDEX job_approval_status ON job_approval (account_id, status, requested_at)
    WHERE account_id > 0 AND status <> 'APPROVED';
