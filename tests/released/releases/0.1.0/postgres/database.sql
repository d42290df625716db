SET check_function_bodies = false;
CREATE TYPE public.procrastinate_job_event_type AS ENUM (
    'deferred',
    'started',
    'deferred_for_retry',
    'failed',
    'succeeded',
    'cancelled',
    'abort_requested',
    'aborted',
    'scheduled',
    'retried'
);
CREATE TYPE public.procrastinate_job_status AS ENUM (
    'todo',
    'doing',
    'succeeded',
    'failed',
    'cancelled',
    'aborting',
    'aborted'
);
CREATE TYPE public.procrastinate_job_to_defer_v1 AS (
	queue_name character varying,
	task_name character varying,
	priority integer,
	lock text,
	queueing_lock text,
	args jsonb,
	scheduled_at timestamp with time zone
);
CREATE FUNCTION public.procrastinate_cancel_job_v1(job_id bigint, abort boolean, delete_job boolean) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
BEGIN
    IF delete_job THEN
        DELETE FROM procrastinate_jobs
        WHERE id = job_id AND status = 'todo'
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        IF abort THEN
            UPDATE procrastinate_jobs
            SET abort_requested = true,
                status = CASE status
                    WHEN 'todo' THEN 'cancelled'::procrastinate_job_status ELSE status
                END
            WHERE id = job_id AND status IN ('todo', 'doing')
            RETURNING id INTO _job_id;
        ELSE
            UPDATE procrastinate_jobs
            SET status = 'cancelled'::procrastinate_job_status
            WHERE id = job_id AND status = 'todo'
            RETURNING id INTO _job_id;
        END IF;
    END IF;
    RETURN _job_id;
END;
$$;
CREATE FUNCTION public.procrastinate_defer_jobs_v1(jobs public.procrastinate_job_to_defer_v1[]) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
DECLARE
    job_ids bigint[];
BEGIN
    WITH inserted_jobs AS (
        INSERT INTO procrastinate_jobs (queue_name, task_name, priority, lock, queueing_lock, args, scheduled_at)
        SELECT (job).queue_name,
               (job).task_name,
               (job).priority,
               (job).lock,
               (job).queueing_lock,
               (job).args,
               (job).scheduled_at
        FROM unnest(jobs) AS job
        RETURNING id
    )
    SELECT array_agg(id) FROM inserted_jobs INTO job_ids;
    RETURN job_ids;
END;
$$;
CREATE FUNCTION public.procrastinate_defer_periodic_job_v2(_queue_name character varying, _lock character varying, _queueing_lock character varying, _task_name character varying, _priority integer, _periodic_id character varying, _defer_timestamp bigint, _args jsonb) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
	_job_id bigint;
	_defer_id bigint;
BEGIN
    INSERT
        INTO procrastinate_periodic_defers (task_name, periodic_id, defer_timestamp)
        VALUES (_task_name, _periodic_id, _defer_timestamp)
        ON CONFLICT DO NOTHING
        RETURNING id into _defer_id;
    IF _defer_id IS NULL THEN
        RETURN NULL;
    END IF;
    UPDATE procrastinate_periodic_defers
        SET job_id = (
            SELECT COALESCE((
                SELECT unnest(procrastinate_defer_jobs_v1(
                    ARRAY[
                        ROW(
                            _queue_name,
                            _task_name,
                            _priority,
                            _lock,
                            _queueing_lock,
                            _args,
                            NULL::timestamptz
                        )
                    ]::procrastinate_job_to_defer_v1[]
                ))
            ), NULL)
        )
        WHERE id = _defer_id
        RETURNING job_id INTO _job_id;
    DELETE
        FROM procrastinate_periodic_defers
        USING (
            SELECT id
            FROM procrastinate_periodic_defers
            WHERE procrastinate_periodic_defers.task_name = _task_name
            AND procrastinate_periodic_defers.periodic_id = _periodic_id
            AND procrastinate_periodic_defers.defer_timestamp < _defer_timestamp
            ORDER BY id
            FOR UPDATE
        ) to_delete
        WHERE procrastinate_periodic_defers.id = to_delete.id;
    RETURN _job_id;
END;
$$;
CREATE TABLE public.procrastinate_jobs (
    id bigint NOT NULL,
    queue_name character varying(128) NOT NULL,
    task_name character varying(128) NOT NULL,
    priority integer DEFAULT 0 NOT NULL,
    lock text,
    queueing_lock text,
    args jsonb DEFAULT '{}'::jsonb NOT NULL,
    status public.procrastinate_job_status DEFAULT 'todo'::public.procrastinate_job_status NOT NULL,
    scheduled_at timestamp with time zone,
    attempts integer DEFAULT 0 NOT NULL,
    abort_requested boolean DEFAULT false NOT NULL,
    worker_id bigint,
    CONSTRAINT check_not_todo_abort_requested CHECK ((NOT ((status = 'todo'::public.procrastinate_job_status) AND (abort_requested = true))))
);
CREATE FUNCTION public.procrastinate_fetch_job_v2(target_queue_names character varying[], p_worker_id bigint) RETURNS public.procrastinate_jobs
    LANGUAGE plpgsql
    AS $$
DECLARE
	found_jobs procrastinate_jobs;
BEGIN
    WITH candidate AS (
        SELECT jobs.*
            FROM procrastinate_jobs AS jobs
            WHERE
                -- reject the job if its lock has earlier or higher priority jobs
                NOT EXISTS (
                    SELECT 1
                        FROM procrastinate_jobs AS other_jobs
                        WHERE
                            jobs.lock IS NOT NULL
                            AND other_jobs.lock = jobs.lock
                            AND (
                                -- job with same lock is already running
                                other_jobs.status = 'doing'
                                OR
                                -- job with same lock is waiting and has higher priority (or same priority but was queued first)
                                (
                                    other_jobs.status = 'todo'
                                    AND (
                                        other_jobs.priority > jobs.priority
                                        OR (
                                        other_jobs.priority = jobs.priority
                                        AND other_jobs.id < jobs.id
                                        )
                                    )
                                )
                            )
                )
                AND jobs.status = 'todo'
                AND (target_queue_names IS NULL OR jobs.queue_name = ANY( target_queue_names ))
                AND (jobs.scheduled_at IS NULL OR jobs.scheduled_at <= now())
            ORDER BY jobs.priority DESC, jobs.id ASC LIMIT 1
            FOR UPDATE OF jobs SKIP LOCKED
    )
    UPDATE procrastinate_jobs
        SET status = 'doing', worker_id = p_worker_id
        FROM candidate
        WHERE procrastinate_jobs.id = candidate.id
        RETURNING procrastinate_jobs.* INTO found_jobs;
 RETURN found_jobs;
END;
$$;
CREATE FUNCTION public.procrastinate_finish_job_v1(job_id bigint, end_status public.procrastinate_job_status, delete_job boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
BEGIN
    IF end_status NOT IN ('succeeded', 'failed', 'aborted') THEN
        RAISE 'End status should be either "succeeded", "failed" or "aborted" (job id: %)', job_id;
    END IF;
    IF delete_job THEN
        DELETE FROM procrastinate_jobs
        WHERE id = job_id AND status IN ('todo', 'doing')
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = end_status,
            abort_requested = false,
            attempts = CASE status
                WHEN 'doing' THEN attempts + 1 ELSE attempts
            END
        WHERE id = job_id AND status IN ('todo', 'doing')
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or not in "doing" or "todo" status (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_notify_queue_abort_job_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    payload TEXT;
BEGIN
    SELECT json_build_object('type', 'abort_job_requested', 'job_id', NEW.id)::text INTO payload;
	PERFORM pg_notify('procrastinate_queue_v1#' || NEW.queue_name, payload);
	PERFORM pg_notify('procrastinate_any_queue_v1', payload);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_notify_queue_job_inserted_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    payload TEXT;
BEGIN
    SELECT json_build_object('type', 'job_inserted', 'job_id', NEW.id)::text INTO payload;
	PERFORM pg_notify('procrastinate_queue_v1#' || NEW.queue_name, payload);
	PERFORM pg_notify('procrastinate_any_queue_v1', payload);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_prune_stalled_workers_v1(seconds_since_heartbeat double precision) RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    DELETE FROM procrastinate_workers
    WHERE last_heartbeat < NOW() - (seconds_since_heartbeat || 'SECOND')::INTERVAL
    RETURNING procrastinate_workers.id;
END;
$$;
CREATE FUNCTION public.procrastinate_register_worker_v1() RETURNS TABLE(worker_id bigint)
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN QUERY
    INSERT INTO procrastinate_workers DEFAULT VALUES
    RETURNING procrastinate_workers.id;
END;
$$;
CREATE FUNCTION public.procrastinate_retry_job_v1(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
    _abort_requested boolean;
BEGIN
    SELECT abort_requested FROM procrastinate_jobs
    WHERE id = job_id AND status = 'doing'
    FOR UPDATE
    INTO _abort_requested;
    IF _abort_requested THEN
        UPDATE procrastinate_jobs
        SET status = 'failed'::procrastinate_job_status
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = 'todo'::procrastinate_job_status,
            attempts = attempts + 1,
            scheduled_at = retry_at,
            priority = COALESCE(new_priority, priority),
            queue_name = COALESCE(new_queue_name, queue_name),
            lock = COALESCE(new_lock, lock)
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or not in "doing" status (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_retry_job_v2(job_id bigint, retry_at timestamp with time zone, new_priority integer, new_queue_name character varying, new_lock character varying) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    _job_id bigint;
    _abort_requested boolean;
    _current_status procrastinate_job_status;
BEGIN
    SELECT status, abort_requested FROM procrastinate_jobs
    WHERE id = job_id AND status IN ('doing', 'failed')
    FOR UPDATE
    INTO _current_status, _abort_requested;
    IF _current_status = 'doing' AND _abort_requested THEN
        UPDATE procrastinate_jobs
        SET status = 'failed'::procrastinate_job_status
        WHERE id = job_id AND status = 'doing'
        RETURNING id INTO _job_id;
    ELSE
        UPDATE procrastinate_jobs
        SET status = 'todo'::procrastinate_job_status,
            attempts = attempts + 1,
            scheduled_at = retry_at,
            priority = COALESCE(new_priority, priority),
            queue_name = COALESCE(new_queue_name, queue_name),
            lock = COALESCE(new_lock, lock)
        WHERE id = job_id AND status IN ('doing', 'failed')
        RETURNING id INTO _job_id;
    END IF;
    IF _job_id IS NULL THEN
        RAISE 'Job was not found or has an invalid status to retry (job id: %)', job_id;
    END IF;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'abort_requested'::procrastinate_job_event_type);
    RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type, at)
        VALUES (NEW.id, 'scheduled'::procrastinate_job_event_type, NEW.scheduled_at);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO procrastinate_events(job_id, type)
        VALUES (NEW.id, 'deferred'::procrastinate_job_event_type);
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_trigger_function_status_events_update_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    WITH t AS (
        SELECT CASE
            WHEN OLD.status = 'todo'::procrastinate_job_status
                AND NEW.status = 'doing'::procrastinate_job_status
                THEN 'started'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'todo'::procrastinate_job_status
                THEN 'deferred_for_retry'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'failed'::procrastinate_job_status
                THEN 'failed'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'succeeded'::procrastinate_job_status
                THEN 'succeeded'::procrastinate_job_event_type
            WHEN OLD.status = 'todo'::procrastinate_job_status
                AND (
                    NEW.status = 'cancelled'::procrastinate_job_status
                    OR NEW.status = 'failed'::procrastinate_job_status
                    OR NEW.status = 'succeeded'::procrastinate_job_status
                )
                THEN 'cancelled'::procrastinate_job_event_type
            WHEN OLD.status = 'doing'::procrastinate_job_status
                AND NEW.status = 'aborted'::procrastinate_job_status
                THEN 'aborted'::procrastinate_job_event_type
            WHEN OLD.status = 'failed'::procrastinate_job_status
                AND NEW.status = 'todo'::procrastinate_job_status
                THEN 'retried'::procrastinate_job_event_type
            ELSE NULL
        END as event_type
    )
    INSERT INTO procrastinate_events(job_id, type)
        SELECT NEW.id, t.event_type
        FROM t
        WHERE t.event_type IS NOT NULL;
	RETURN NEW;
END;
$$;
CREATE FUNCTION public.procrastinate_unlink_periodic_defers_v1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_periodic_defers
    SET job_id = NULL
    WHERE job_id = OLD.id;
    RETURN OLD;
END;
$$;
CREATE FUNCTION public.procrastinate_unregister_worker_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM procrastinate_workers
    WHERE id = worker_id;
END;
$$;
CREATE FUNCTION public.procrastinate_update_heartbeat_v1(worker_id bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE procrastinate_workers
    SET last_heartbeat = NOW()
    WHERE id = worker_id;
END;
$$;
CREATE TABLE public.addressees (
    request_key text NOT NULL,
    name text NOT NULL,
    workspace text NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.audit (
    workspace text NOT NULL,
    seq bigint NOT NULL,
    event text NOT NULL,
    hash text NOT NULL
);
CREATE TABLE public.calls (
    id text NOT NULL,
    workspace text NOT NULL,
    run_id text NOT NULL,
    made_by text NOT NULL,
    path text,
    child text,
    message integer NOT NULL,
    "position" integer NOT NULL,
    model_id text NOT NULL,
    tool text NOT NULL,
    args text,
    masked text,
    terms text,
    state text NOT NULL,
    epoch integer NOT NULL,
    worker text,
    approved text,
    approvers text NOT NULL,
    remark text,
    asked text,
    answer text,
    kept text,
    late text,
    preview text,
    edits text,
    declined boolean NOT NULL,
    outcome text,
    output text,
    CONSTRAINT calls_done_has_a_result CHECK (((state = 'done'::text) = (outcome IS NOT NULL))),
    CONSTRAINT calls_outcome CHECK ((outcome = ANY (ARRAY['succeeded'::text, 'failed'::text, 'refused'::text, 'unknown'::text]))),
    CONSTRAINT calls_state CHECK ((state = ANY (ARRAY['ready'::text, 'executing'::text, 'waiting'::text, 'done'::text])))
);
CREATE TABLE public.freezes (
    workspace text NOT NULL,
    by text NOT NULL,
    at timestamp with time zone NOT NULL
);
CREATE TABLE public.grants (
    id text NOT NULL,
    workspace text NOT NULL,
    requester text NOT NULL,
    tool text NOT NULL,
    rule text NOT NULL,
    same text NOT NULL,
    approvers text NOT NULL,
    uses integer NOT NULL,
    most_uses integer,
    expires_at timestamp with time zone NOT NULL,
    ended text,
    ended_by text,
    CONSTRAINT grants_not_overspent CHECK (((most_uses IS NULL) OR (uses <= most_uses)))
);
CREATE TABLE public.idempotency (
    key text NOT NULL,
    hash text NOT NULL,
    workspace text NOT NULL,
    content text NOT NULL,
    run_id text NOT NULL,
    at timestamp with time zone NOT NULL
);
CREATE TABLE public.install_states (
    hash text NOT NULL,
    workspace text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.installations (
    workspace text NOT NULL,
    bot_user text NOT NULL,
    url text NOT NULL,
    token text,
    refresh_token text,
    expires_at timestamp with time zone,
    refresher text,
    installed_by text NOT NULL,
    installed_at timestamp with time zone NOT NULL
);
CREATE TABLE public.jobs (
    kind text NOT NULL,
    key text NOT NULL,
    workspace text NOT NULL,
    due timestamp with time zone NOT NULL,
    version integer NOT NULL,
    failures integer NOT NULL
);
CREATE TABLE public.keys (
    id text NOT NULL,
    workspace text NOT NULL,
    name text NOT NULL,
    owner text NOT NULL,
    channel text NOT NULL,
    hash text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone
);
CREATE TABLE public.messages (
    run_id text NOT NULL,
    seq integer NOT NULL,
    workspace text NOT NULL,
    role text NOT NULL,
    body text NOT NULL,
    CONSTRAINT messages_role CHECK ((role = ANY (ARRAY['user'::text, 'assistant'::text])))
);
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    workspace text NOT NULL,
    run_id text,
    kind text NOT NULL,
    subject text NOT NULL,
    lane text NOT NULL,
    copy boolean NOT NULL,
    body text,
    version integer NOT NULL,
    due timestamp with time zone,
    failures integer NOT NULL,
    refusals integer NOT NULL,
    parts integer NOT NULL,
    channel text,
    ts text,
    drawn text
);
CREATE SEQUENCE public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.outbox_id_seq OWNED BY public.outbox.id;
CREATE TABLE public.procrastinate_events (
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    type public.procrastinate_job_event_type,
    at timestamp with time zone DEFAULT now()
);
CREATE SEQUENCE public.procrastinate_events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_events_id_seq OWNED BY public.procrastinate_events.id;
CREATE SEQUENCE public.procrastinate_jobs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_jobs_id_seq OWNED BY public.procrastinate_jobs.id;
CREATE TABLE public.procrastinate_periodic_defers (
    id bigint NOT NULL,
    task_name character varying(128) NOT NULL,
    defer_timestamp bigint,
    job_id bigint,
    periodic_id character varying(128) DEFAULT ''::character varying NOT NULL
);
CREATE SEQUENCE public.procrastinate_periodic_defers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.procrastinate_periodic_defers_id_seq OWNED BY public.procrastinate_periodic_defers.id;
CREATE TABLE public.procrastinate_workers (
    id bigint NOT NULL,
    last_heartbeat timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.procrastinate_workers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.procrastinate_workers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.receipts (
    workspace text NOT NULL,
    key text NOT NULL,
    at timestamp with time zone NOT NULL
);
CREATE TABLE public.requests (
    key text NOT NULL,
    workspace text NOT NULL,
    run_id text NOT NULL,
    call_id text NOT NULL,
    origin text NOT NULL,
    host_id text NOT NULL,
    body text NOT NULL,
    terms text NOT NULL,
    digest text NOT NULL,
    state text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    answer text,
    decided_by text,
    decided_at timestamp with time zone,
    problem text,
    shown text,
    CONSTRAINT requests_origin CHECK ((origin = ANY (ARRAY['gate'::text, 'tool'::text, 'uncertain'::text]))),
    CONSTRAINT requests_settled_has_a_time CHECK (((state = 'open'::text) = (decided_at IS NULL))),
    CONSTRAINT requests_state CHECK ((state = ANY (ARRAY['open'::text, 'answered'::text, 'declined'::text, 'expired'::text, 'cancelled'::text])))
);
CREATE TABLE public.runs (
    id text NOT NULL,
    workspace text NOT NULL,
    owner text NOT NULL,
    agent text NOT NULL,
    setup text NOT NULL,
    task text NOT NULL,
    requester text,
    asked_in text,
    channel text,
    thread text,
    conversation text,
    previous text,
    next text,
    voices text,
    held text,
    standing text,
    top text,
    path text,
    key text,
    outside text,
    state text NOT NULL,
    epoch integer NOT NULL,
    worker text,
    turns integer NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    text text,
    limit_reached text,
    error text,
    cancelled_by text,
    created_at timestamp with time zone NOT NULL,
    ended_at timestamp with time zone,
    removed_at timestamp with time zone,
    CONSTRAINT runs_names_its_limit CHECK (((state = 'incomplete'::text) = (limit_reached IS NOT NULL))),
    CONSTRAINT runs_owner CHECK ((owner = ANY (ARRAY['server'::text, 'library'::text]))),
    CONSTRAINT runs_state CHECK ((state = ANY (ARRAY['queued'::text, 'running'::text, 'pending'::text, 'error'::text, 'done'::text, 'incomplete'::text, 'cancelled'::text])))
);
CREATE TABLE public.sayso_queue_versions (
    name text NOT NULL
);
CREATE TABLE public.sayso_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.setups (
    workspace text NOT NULL,
    hash text NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.votes (
    request_key text NOT NULL,
    person text NOT NULL,
    workspace text NOT NULL,
    seats text NOT NULL,
    remark text,
    for_grant boolean NOT NULL,
    at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.outbox ALTER COLUMN id SET DEFAULT nextval('public.outbox_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_events ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_events_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_jobs ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_jobs_id_seq'::regclass);
ALTER TABLE ONLY public.procrastinate_periodic_defers ALTER COLUMN id SET DEFAULT nextval('public.procrastinate_periodic_defers_id_seq'::regclass);
INSERT INTO public.addressees VALUES ('44beb38fd0cea1fe', 'UBEN', 'TSANDBOX', '2026-12-25 18:47:52.427799+00');
INSERT INTO public.addressees VALUES ('44beb38fd0cea1fe', '!UANA', 'TSANDBOX', '2026-12-25 18:47:52.427799+00');
INSERT INTO public.addressees VALUES ('c50f028826d752c3', 'UBEN', 'TSANDBOX', '2026-12-25 18:47:52.690878+00');
INSERT INTO public.addressees VALUES ('c50f028826d752c3', '!UANA', 'TSANDBOX', '2026-12-25 18:47:52.690878+00');
INSERT INTO public.addressees VALUES ('018b04e8e05e8243', 'UBEN', 'TSANDBOX', '2026-12-25 18:47:52.907209+00');
INSERT INTO public.addressees VALUES ('018b04e8e05e8243', '!UANA', 'TSANDBOX', '2026-12-25 18:47:52.907209+00');
INSERT INTO public.addressees VALUES ('587063097c2a10cf', 'UBEN', 'TSANDBOX', '2026-12-25 18:47:53.156356+00');
INSERT INTO public.addressees VALUES ('587063097c2a10cf', '!UANA', 'TSANDBOX', '2026-12-25 18:47:53.156356+00');
INSERT INTO public.addressees VALUES ('a33d5a994ecf1268', 'UBEN', 'TSANDBOX', '2026-12-25 18:47:53.334575+00');
INSERT INTO public.addressees VALUES ('a33d5a994ecf1268', '!UANA', 'TSANDBOX', '2026-12-25 18:47:53.334575+00');
INSERT INTO public.addressees VALUES ('083fde8ed41f6e69', 'UANA', 'TSANDBOX', '2026-12-25 18:47:53.540643+00');
INSERT INTO public.addressees VALUES ('000b72cb9f6112c1', 'UBEN', 'TSANDBOX', '2026-12-25 18:47:53.784343+00');
INSERT INTO public.addressees VALUES ('000b72cb9f6112c1', '!UANA', 'TSANDBOX', '2026-12-25 18:47:53.784343+00');
INSERT INTO public.addressees VALUES ('1be2e7b3b7894e97', 'UBEN', 'TSANDBOX', '2026-12-25 18:47:53.927993+00');
INSERT INTO public.addressees VALUES ('1be2e7b3b7894e97', '!UANA', 'TSANDBOX', '2026-12-25 18:47:53.927993+00');
INSERT INTO public.addressees VALUES ('5634ee6d7b1193e6', 'UBEN', 'TSANDBOX', '2026-12-25 18:47:54.099002+00');
INSERT INTO public.addressees VALUES ('5634ee6d7b1193e6', '!UANA', 'TSANDBOX', '2026-12-25 18:47:54.099002+00');
INSERT INTO public.addressees VALUES ('783a0529865b6972', 'UBEN', 'TSANDBOX', '2026-12-25 18:47:54.2645+00');
INSERT INTO public.addressees VALUES ('783a0529865b6972', '!UANA', 'TSANDBOX', '2026-12-25 18:47:54.2645+00');
INSERT INTO public.addressees VALUES ('4b4c6fb59e634be6', '@finance', 'TSANDBOX', '2026-12-25 18:47:54.472013+00');
INSERT INTO public.addressees VALUES ('4b4c6fb59e634be6', '!UANA', 'TSANDBOX', '2026-12-25 18:47:54.472013+00');
INSERT INTO public.addressees VALUES ('4b4c6fb59e634be6', '!UBEN', 'TSANDBOX', '2026-12-25 18:47:54.472013+00');
INSERT INTO public.addressees VALUES ('a0caf03fa05c7f67', '@finance', 'TSANDBOX', '2026-12-25 18:47:55.983048+00');
INSERT INTO public.addressees VALUES ('a0caf03fa05c7f67', '!UANA', 'TSANDBOX', '2026-12-25 18:47:55.983048+00');
INSERT INTO public.addressees VALUES ('a0caf03fa05c7f67', '!UBEN', 'TSANDBOX', '2026-12-25 18:47:55.983048+00');
INSERT INTO public.addressees VALUES ('2665805fc017d218', 'UBEN', 'TSANDBOX', '2026-12-25 18:47:56.808266+00');
INSERT INTO public.addressees VALUES ('2665805fc017d218', '!UANA', 'TSANDBOX', '2026-12-25 18:47:56.808266+00');
INSERT INTO public.audit VALUES ('TSANDBOX', 1, '{"workspace":"TSANDBOX","seq":1,"at":"2026-12-25T18:47:51.580+00:00","event":"key.created","key":"68b9923aeef8a986","name":"ci","owner":"UANA","channel":"CSUPPORT","by":"operator"}', 'aa465f048a7196823da7bca293212b2cdc961a54aa392cb23c42a628ab12ea1a');
INSERT INTO public.audit VALUES ('TSANDBOX', 2, '{"workspace":"TSANDBOX","seq":2,"at":"2026-12-25T18:47:52.361+00:00","event":"run.started","run":"c2674788cf508b2b","agent":"ci","by":"UANA","channel":"CSUPPORT","key":"68b9923aeef8a986"}', 'c0cd9684c7328c5668460b48d6744a95a7252b14a63aa96447cce9c109c7b8d7');
INSERT INTO public.audit VALUES ('TSANDBOX', 3, '{"workspace":"TSANDBOX","seq":3,"at":"2026-12-25T18:47:52.408+00:00","event":"call.ready","run":"c2674788cf508b2b","call":"67a4ebc956d375fd","tool":"deploy","requester":"UANA","args":{"version":"v7"}}', '2240d068557285009f9e7e7fac836142596f21ae8a47ec29d0e28f628b1a370b');
INSERT INTO public.audit VALUES ('TSANDBOX', 4, '{"workspace":"TSANDBOX","seq":4,"at":"2026-12-25T18:47:52.427+00:00","event":"call.waiting","run":"c2674788cf508b2b","call":"67a4ebc956d375fd","tool":"deploy"}', 'cbff86fd892349ea6b63aeea96b7f0a64dc1e0b8bf92648057243c7f244df769');
INSERT INTO public.audit VALUES ('TSANDBOX', 5, '{"workspace":"TSANDBOX","seq":5,"at":"2026-12-25T18:47:52.428+00:00","event":"request.open","run":"c2674788cf508b2b","request":"44beb38fd0cea1fe","call":"67a4ebc956d375fd","kind":"approval","approvers":["UBEN"]}', '57b871c06b5451f15eaec3532bb86d6bdf23ffda2e50501a1040e9dde6eb96e3');
INSERT INTO public.audit VALUES ('TSANDBOX', 6, '{"workspace":"TSANDBOX","seq":6,"at":"2026-12-25T18:47:52.456+00:00","event":"run.pending","run":"c2674788cf508b2b"}', '102bdc5fc2377081d6f360ab9ee2ac40d0b574d41b8f86055290cf1e91a1a3f6');
INSERT INTO public.audit VALUES ('TSANDBOX', 7, '{"workspace":"TSANDBOX","seq":7,"at":"2026-12-25T18:47:52.603+00:00","event":"run.started","run":"e67c21979dda6b82","agent":"support","by":"UANA","channel":"CSUPPORT"}', '467d5e051921a63d644f553ce5f98276265d82be4108bb6892d2bb473e58e076');
INSERT INTO public.audit VALUES ('TSANDBOX', 8, '{"workspace":"TSANDBOX","seq":8,"at":"2026-12-25T18:47:52.656+00:00","event":"run.running","run":"e67c21979dda6b82"}', '1c7f5f4d315a50218c04024d428a14917c9fb51d1e6fe5b2ce6495990913b7d8');
INSERT INTO public.audit VALUES ('TSANDBOX', 9, '{"workspace":"TSANDBOX","seq":9,"at":"2026-12-25T18:47:52.688+00:00","event":"call.waiting","run":"e67c21979dda6b82","call":"c080dff2e913360c","tool":"refund","requester":"UANA","args":{"order_id":"desk","amount":50.0},"rule":2}', '491ac949ba1f227affa71e78b6bf1b667096ca4b3d0ea3297351365729646926');
INSERT INTO public.audit VALUES ('TSANDBOX', 10, '{"workspace":"TSANDBOX","seq":10,"at":"2026-12-25T18:47:52.691+00:00","event":"request.open","run":"e67c21979dda6b82","request":"c50f028826d752c3","call":"c080dff2e913360c","kind":"approval","rule":2,"approvers":["UBEN"]}', 'f2118f326d88ec7f90d8c97fed48321e3fd9097c2e92e4e038271e3c456ee9ea');
INSERT INTO public.audit VALUES ('TSANDBOX', 11, '{"workspace":"TSANDBOX","seq":11,"at":"2026-12-25T18:47:52.701+00:00","event":"run.pending","run":"e67c21979dda6b82"}', '4b25d15bf93e9095ce5f52cfddf4426d680fb370f20188c1a591b11672270cca');
INSERT INTO public.audit VALUES ('TSANDBOX', 12, '{"workspace":"TSANDBOX","seq":12,"at":"2026-12-25T18:47:52.806+00:00","event":"run.started","run":"7ad03f3b7065c01a","agent":"support","by":"UANA","channel":"CSUPPORT"}', '166ce1b817379002efca7ebd207595a7f5cb268c2c6cb9a931aabad1d24ad747');
INSERT INTO public.audit VALUES ('TSANDBOX', 13, '{"workspace":"TSANDBOX","seq":13,"at":"2026-12-25T18:47:52.846+00:00","event":"run.running","run":"7ad03f3b7065c01a"}', '9ad86aba422bf46f0d4f8256eac1d35ce755e9ec26b3cbe18ee9c2d1a050a659');
INSERT INTO public.audit VALUES ('TSANDBOX', 14, '{"workspace":"TSANDBOX","seq":14,"at":"2026-12-25T18:47:52.862+00:00","event":"call.ready","run":"7ad03f3b7065c01a","call":"2b41f8ad42e2f117","tool":"set_password","requester":"UANA","args":{"user":"zo\u00eb","password":"\u2022\u2022\u2022\u2022\u2022\u2022 (secret)"}}', '0aca6450beebe6b77f5e55b7f60324561918dfa722d8637bb5e7585850c45a39');
INSERT INTO public.audit VALUES ('TSANDBOX', 15, '{"workspace":"TSANDBOX","seq":15,"at":"2026-12-25T18:47:52.907+00:00","event":"call.waiting","run":"7ad03f3b7065c01a","call":"2b41f8ad42e2f117","tool":"set_password"}', 'a01c2862abe73b9914833a94f79644bd92dd27fbbc3a8db6ccd8a509937d9dcb');
INSERT INTO public.audit VALUES ('TSANDBOX', 16, '{"workspace":"TSANDBOX","seq":16,"at":"2026-12-25T18:47:52.907+00:00","event":"request.open","run":"7ad03f3b7065c01a","request":"018b04e8e05e8243","call":"2b41f8ad42e2f117","kind":"approval","preview":"Ends 2 sessions of zo\u00eb.","approvers":["UBEN"]}', '036c691119882f0aa97417a1e26a7e3984dff7cfc2c5606697df172978bfab2f');
INSERT INTO public.audit VALUES ('TSANDBOX', 17, '{"workspace":"TSANDBOX","seq":17,"at":"2026-12-25T18:47:52.923+00:00","event":"run.pending","run":"7ad03f3b7065c01a"}', 'efce9353ef6b5d42b4c5a127b4ba5f76b92e167a31448c58c5c840d707e4c2c0');
INSERT INTO public.audit VALUES ('TSANDBOX', 18, '{"workspace":"TSANDBOX","seq":18,"at":"2026-12-25T18:47:53.080+00:00","event":"run.started","run":"6875558c63c70860","agent":"support","by":"UANA","channel":"CSUPPORT"}', 'c6fcce8701424fef40b105e87a5ac59c0b49424232cb77c8857cc16131f8dfcc');
INSERT INTO public.audit VALUES ('TSANDBOX', 19, '{"workspace":"TSANDBOX","seq":19,"at":"2026-12-25T18:47:53.135+00:00","event":"run.running","run":"6875558c63c70860"}', '8e6e01b621578d275aa04a765287e5f8a42cbe71664b19616138f556bb83c0e9');
INSERT INTO public.audit VALUES ('TSANDBOX', 20, '{"workspace":"TSANDBOX","seq":20,"at":"2026-12-25T18:47:53.155+00:00","event":"call.waiting","run":"6875558c63c70860","call":"e195a1655a23664e","tool":"refund","requester":"UANA","args":{"order_id":"lamp","amount":80.0},"rule":2}', 'b1a59fb10dd23d1ad2ddc5ed2521afdfc684db07c61fd72bd9b1f4e15f8e2187');
INSERT INTO public.audit VALUES ('TSANDBOX', 21, '{"workspace":"TSANDBOX","seq":21,"at":"2026-12-25T18:47:53.156+00:00","event":"request.open","run":"6875558c63c70860","request":"587063097c2a10cf","call":"e195a1655a23664e","kind":"approval","rule":2,"approvers":["UBEN"]}', 'e4e4f375a02c29932763edbd0dddf46941eb456131d1e9a1da6ffdd33b4f76e7');
INSERT INTO public.audit VALUES ('TSANDBOX', 22, '{"workspace":"TSANDBOX","seq":22,"at":"2026-12-25T18:47:53.167+00:00","event":"run.pending","run":"6875558c63c70860"}', 'ca64e73f1028365182ce70bca94ef6818d5cb4b2b2fdda256ed4bf6d32125ea0');
INSERT INTO public.audit VALUES ('TSANDBOX', 23, '{"workspace":"TSANDBOX","seq":23,"at":"2026-12-25T18:47:53.264+00:00","event":"run.started","run":"f2324cff85dee471","agent":"support","by":"UANA","channel":"CSUPPORT"}', 'ba265f9a76374d93efe04a8d6da67a7d4719fe585cc317ab67db1af1a162bfce');
INSERT INTO public.audit VALUES ('TSANDBOX', 24, '{"workspace":"TSANDBOX","seq":24,"at":"2026-12-25T18:47:53.310+00:00","event":"run.running","run":"f2324cff85dee471"}', 'a57e62db72725791b240a5f379ab10b84ef589dd0f6251b00bcc3fdd1f3a8cda');
INSERT INTO public.audit VALUES ('TSANDBOX', 25, '{"workspace":"TSANDBOX","seq":25,"at":"2026-12-25T18:47:53.333+00:00","event":"call.waiting","run":"f2324cff85dee471","call":"98a1bb92028a1abf","tool":"ship","requester":"UANA","args":{"order_id":"1042","carrier":"post"}}', '3ac242f768a34621f6f7b49af6f64ab1e370a7926e0b2b9223858074a9a4b403');
INSERT INTO public.audit VALUES ('TSANDBOX', 26, '{"workspace":"TSANDBOX","seq":26,"at":"2026-12-25T18:47:53.334+00:00","event":"request.open","run":"f2324cff85dee471","request":"a33d5a994ecf1268","call":"98a1bb92028a1abf","kind":"approval","approvers":["UBEN"]}', '9e3e92c5d8c56cd69eb9a6ca3757260bf0dacd35f0adf31287440b80d6cb7d95');
INSERT INTO public.audit VALUES ('TSANDBOX', 27, '{"workspace":"TSANDBOX","seq":27,"at":"2026-12-25T18:47:53.344+00:00","event":"run.pending","run":"f2324cff85dee471"}', 'e97fd1818d4acce556a7f3c69095a3173f61e507297cca11c1be04905377bda2');
INSERT INTO public.audit VALUES ('TSANDBOX', 28, '{"workspace":"TSANDBOX","seq":28,"at":"2026-12-25T18:47:53.426+00:00","event":"run.started","run":"0df15fe383c64fdf","agent":"support","by":"UANA","channel":"CSUPPORT"}', 'f36f962b65697de84ef9d3a04a2880b120ca99f3d6cf1b699232a1607cacf8db');
INSERT INTO public.audit VALUES ('TSANDBOX', 29, '{"workspace":"TSANDBOX","seq":29,"at":"2026-12-25T18:47:53.459+00:00","event":"run.running","run":"0df15fe383c64fdf"}', '279d043f6db12082acbe9f79bd8480b87438d576ba7b586e3e92f92f7a0a1b89');
INSERT INTO public.audit VALUES ('TSANDBOX', 30, '{"workspace":"TSANDBOX","seq":30,"at":"2026-12-25T18:47:53.474+00:00","event":"call.ready","run":"0df15fe383c64fdf","call":"2cabf19884682fd5","tool":"change_address","requester":"UANA","args":{"order_id":"1043"},"rule":4}', '327f6cdf1356cf1a4a18d82f1e19dc7f5072681763846e4f624c98d17b2fc4bd');
INSERT INTO public.audit VALUES ('TSANDBOX', 35, '{"workspace":"TSANDBOX","seq":35,"at":"2026-12-25T18:47:53.652+00:00","event":"run.started","run":"5934a68d6ebd8526","agent":"support","by":"UANA","channel":"CSUPPORT"}', 'b77fadcc20905fdb62075a8f825fb86c37e5f7aa888d602ed4f53114f0f6c725');
INSERT INTO public.audit VALUES ('TSANDBOX', 36, '{"workspace":"TSANDBOX","seq":36,"at":"2026-12-25T18:47:53.675+00:00","event":"run.running","run":"5934a68d6ebd8526"}', '084c20f5cd5adf6a308b0090dbf35bafe1b0c9a404cbd4368540329bc5c5e000');
INSERT INTO public.audit VALUES ('TSANDBOX', 37, '{"workspace":"TSANDBOX","seq":37,"at":"2026-12-25T18:47:53.689+00:00","event":"call.ready","run":"5934a68d6ebd8526","call":"886ce0e68a45d11a","tool":"task","requester":"UANA","args":{"agent":"billing","prompt":"refund the chair"}}', '2df0d8de23f923d4740e719c5dddd68005f8d3416268fd709c8dd97b74a3d43b');
INSERT INTO public.audit VALUES ('TSANDBOX', 38, '{"workspace":"TSANDBOX","seq":38,"at":"2026-12-25T18:47:53.710+00:00","event":"run.started","run":"315604bc647c378e","agent":"billing","by":"UANA","top":"5934a68d6ebd8526"}', '9d52efb2ae0934ed11918e9a433c9aa1a7935ba3e77bc22e3cc1ade3885cfc76');
INSERT INTO public.audit VALUES ('TSANDBOX', 39, '{"workspace":"TSANDBOX","seq":39,"at":"2026-12-25T18:47:53.713+00:00","event":"call.waiting","run":"5934a68d6ebd8526","call":"886ce0e68a45d11a","tool":"task"}', '60db11d742b60ed02daa587921b66b771e8359c626958338bfbf68784c404a07');
INSERT INTO public.audit VALUES ('TSANDBOX', 45, '{"workspace":"TSANDBOX","seq":45,"at":"2026-12-25T18:47:53.875+00:00","event":"run.started","run":"814ebffd6dc60545","agent":"support","by":"UANA","channel":"CSUPPORT"}', '81b7132650c3297d02b79c546eb8b926f13fcd2ecacbe4014b5db14172ab0668');
INSERT INTO public.audit VALUES ('TSANDBOX', 46, '{"workspace":"TSANDBOX","seq":46,"at":"2026-12-25T18:47:53.908+00:00","event":"run.running","run":"814ebffd6dc60545"}', 'd5f30e639cda7bf68186064c12cb2283e06de64d87440d22562d3ccfffb27973');
INSERT INTO public.audit VALUES ('TSANDBOX', 47, '{"workspace":"TSANDBOX","seq":47,"at":"2026-12-25T18:47:53.926+00:00","event":"call.waiting","run":"814ebffd6dc60545","call":"60dbfc675173327f","tool":"refund","requester":"UANA","args":{"order_id":"rug","amount":30.0},"rule":2}', 'bbfa60671f8e7ac0d53ee8ab4ecb10378cb43ec510319754456096bf8c97b7ef');
INSERT INTO public.audit VALUES ('TSANDBOX', 48, '{"workspace":"TSANDBOX","seq":48,"at":"2026-12-25T18:47:53.928+00:00","event":"request.open","run":"814ebffd6dc60545","request":"1be2e7b3b7894e97","call":"60dbfc675173327f","kind":"approval","rule":2,"approvers":["UBEN"]}', '79f6c98da6b516a68a54b546d684cfb230f7ecbc1fa2359a927d2e962780945f');
INSERT INTO public.audit VALUES ('TSANDBOX', 49, '{"workspace":"TSANDBOX","seq":49,"at":"2026-12-25T18:47:53.936+00:00","event":"run.pending","run":"814ebffd6dc60545"}', '1975de19ebeca3bf03e32737e162357ebe77ebdc0182fcc8f970d4aec5c30480');
INSERT INTO public.audit VALUES ('TSANDBOX', 60, '{"workspace":"TSANDBOX","seq":60,"at":"2026-12-25T18:47:54.399+00:00","event":"run.started","run":"2d7bfe034e47ec19","agent":"support","by":"UANA","channel":"CSUPPORT"}', 'c2e944e06d3fdff14379f873ad559f310702f50ba55c2ecdd4529533d8ad8035');
INSERT INTO public.audit VALUES ('TSANDBOX', 61, '{"workspace":"TSANDBOX","seq":61,"at":"2026-12-25T18:47:54.452+00:00","event":"run.running","run":"2d7bfe034e47ec19"}', 'dca66acf1b93dfdcaeb7578f1448901b377f8d21bd0f8b24f9e0522957ff163c');
INSERT INTO public.audit VALUES ('TSANDBOX', 62, '{"workspace":"TSANDBOX","seq":62,"at":"2026-12-25T18:47:54.471+00:00","event":"call.waiting","run":"2d7bfe034e47ec19","call":"9214ae3a02b31746","tool":"refund","requester":"UANA","args":{"order_id":"piano","amount":900.0},"rule":1}', '946bbf5aba57e7d7eec4bfe0d794d29552cd6a4b0cb4c211855b5355ae4c387f');
INSERT INTO public.audit VALUES ('TSANDBOX', 63, '{"workspace":"TSANDBOX","seq":63,"at":"2026-12-25T18:47:54.472+00:00","event":"request.open","run":"2d7bfe034e47ec19","request":"4b4c6fb59e634be6","call":"9214ae3a02b31746","kind":"approval","rule":1,"approvers":["@finance"],"quorum":2}', 'e2d1dcea8a5f5d2c537dda7c506c5ae2e29b7a81640e69790738f5e17e99a64a');
INSERT INTO public.audit VALUES ('TSANDBOX', 64, '{"workspace":"TSANDBOX","seq":64,"at":"2026-12-25T18:47:54.479+00:00","event":"run.pending","run":"2d7bfe034e47ec19"}', '7822b1caad6e51021770882401c20c5d2770444484bac0d6db31846bdf32ee24');
INSERT INTO public.audit VALUES ('TSANDBOX', 66, '{"workspace":"TSANDBOX","seq":66,"at":"2026-12-25T18:47:54.827+00:00","event":"run.started","run":"15c0637d37d04338","agent":"support","by":"UANA","channel":"CSUPPORT"}', '0bcbd8f4c30652f97bef59c6a2b2a152c9968c07d64872ddea8fafe3e16866c5');
INSERT INTO public.audit VALUES ('TSANDBOX', 67, '{"workspace":"TSANDBOX","seq":67,"at":"2026-12-25T18:47:54.854+00:00","event":"run.running","run":"15c0637d37d04338"}', '42fe25ef4671ce5b7ec3c33a89b0315717c4fcae6d4b5db2cfc880604619f566');
INSERT INTO public.audit VALUES ('TSANDBOX', 68, '{"workspace":"TSANDBOX","seq":68,"at":"2026-12-25T18:47:54.869+00:00","event":"call.ready","run":"15c0637d37d04338","call":"1d9f6cf566ffb1ca","tool":"restart","requester":"UANA","args":{"service":"web","pod":"one"},"rule":3}', '49505b54a5e4f0a62b009953d0bab5230dd5668d9baafed441f2a342b3ad57bf');
INSERT INTO public.audit VALUES ('TSANDBOX', 69, '{"workspace":"TSANDBOX","seq":69,"at":"2026-12-25T18:47:54.940+00:00","event":"call.waiting","run":"15c0637d37d04338","call":"1d9f6cf566ffb1ca","tool":"restart"}', '3cac2938ebf1858aa42231ddc5c1401e30c1bf81cd370fb0ac2dae813e853d05');
INSERT INTO public.audit VALUES ('TSANDBOX', 70, '{"workspace":"TSANDBOX","seq":70,"at":"2026-12-25T18:47:54.941+00:00","event":"request.open","run":"15c0637d37d04338","request":"54dec071c3059c08","call":"1d9f6cf566ffb1ca","kind":"approval","rule":3,"approvers":["UBEN"]}', '2865d0400e11d326eeb2d69b4143b7525d83b7e4e14b0eda141b674e936c8edd');
INSERT INTO public.audit VALUES ('TSANDBOX', 71, '{"workspace":"TSANDBOX","seq":71,"at":"2026-12-25T18:47:54.953+00:00","event":"run.pending","run":"15c0637d37d04338"}', 'c2785ed2509869fcba9dea1ef26a658e4745170b612352f06f93660f18b9d258');
INSERT INTO public.audit VALUES ('TSANDBOX', 81, '{"workspace":"TSANDBOX","seq":81,"at":"2026-12-25T18:47:55.222+00:00","event":"run.done","run":"15c0637d37d04338"}', '84aa331a4c139a854e9fa192e737fc39522093d3ea3af9441bdc5478afb6df19');
INSERT INTO public.audit VALUES ('TSANDBOX', 82, '{"workspace":"TSANDBOX","seq":82,"at":"2026-12-25T18:47:55.377+00:00","event":"run.started","run":"0cee957b018ef758","agent":"support","by":"UANA","channel":"CSUPPORT"}', '9805d184ccdc32a731198dc8d2235a40b6f788dbe3aa111e2422ddc7ee626e6b');
INSERT INTO public.audit VALUES ('TSANDBOX', 83, '{"workspace":"TSANDBOX","seq":83,"at":"2026-12-25T18:47:55.405+00:00","event":"run.running","run":"0cee957b018ef758"}', 'b495d65f9026a9ba0e10828d4a3ef0670cafadd21f3bdb418782e71f4c41996d');
INSERT INTO public.audit VALUES ('TSANDBOX', 84, '{"workspace":"TSANDBOX","seq":84,"at":"2026-12-25T18:47:55.416+00:00","event":"call.ready","run":"0cee957b018ef758","call":"b2bc16b39e7dd77e","tool":"get_order","requester":"UANA","args":{"order_id":"1044"}}', '706ff6793757758b927b67720c98bad825c9e05d53c8b8ebbd15f3e0d042ac7e');
INSERT INTO public.audit VALUES ('TSANDBOX', 31, '{"workspace":"TSANDBOX","seq":31,"at":"2026-12-25T18:47:53.509+00:00","event":"call.executing","run":"0df15fe383c64fdf","call":"2cabf19884682fd5","tool":"change_address"}', '21329b66343b093aa485d091c34d657f830a22486dcb7ce59ab46300dd658ad7');
INSERT INTO public.audit VALUES ('TSANDBOX', 32, '{"workspace":"TSANDBOX","seq":32,"at":"2026-12-25T18:47:53.540+00:00","event":"call.waiting","run":"0df15fe383c64fdf","call":"2cabf19884682fd5","tool":"change_address"}', '6f7815947ba1e2e8ad1be1fc33bf68e517486848b05b2ed71848643cb2663f47');
INSERT INTO public.audit VALUES ('TSANDBOX', 33, '{"workspace":"TSANDBOX","seq":33,"at":"2026-12-25T18:47:53.540+00:00","event":"request.open","run":"0df15fe383c64fdf","request":"083fde8ed41f6e69","call":"2cabf19884682fd5","kind":"input","rule":4,"approvers":["requester"]}', 'd1bc56396c400acfebc549153ace35f3ba95c07bad24890c82087909f9c59451');
INSERT INTO public.audit VALUES ('TSANDBOX', 34, '{"workspace":"TSANDBOX","seq":34,"at":"2026-12-25T18:47:53.556+00:00","event":"run.pending","run":"0df15fe383c64fdf"}', 'fbf48b67306812758f3b9d091a8fbc39e27e7e2378370dfc4fdad1bd83b95e12');
INSERT INTO public.audit VALUES ('TSANDBOX', 40, '{"workspace":"TSANDBOX","seq":40,"at":"2026-12-25T18:47:53.759+00:00","event":"run.running","run":"315604bc647c378e"}', 'fa60bccba602dfcd38ffe49540b8a76453669756db8e130d6413d3fae8d50d71');
INSERT INTO public.audit VALUES ('TSANDBOX', 41, '{"workspace":"TSANDBOX","seq":41,"at":"2026-12-25T18:47:53.781+00:00","event":"call.waiting","run":"5934a68d6ebd8526","call":"fdf84019d6583b76","tool":"refund","path":["support","billing"],"requester":"UANA","args":{"order_id":"chair","amount":70.0},"rule":2}', '74bea92f6fdc158472e02dd567b54debc276b62539b70d40f72f649bd984a5cc');
INSERT INTO public.audit VALUES ('TSANDBOX', 42, '{"workspace":"TSANDBOX","seq":42,"at":"2026-12-25T18:47:53.784+00:00","event":"request.open","run":"5934a68d6ebd8526","request":"000b72cb9f6112c1","call":"fdf84019d6583b76","kind":"approval","rule":2,"approvers":["UBEN"]}', '7c1460a4388b82ba2a5abec85a36ef8b82baba24e5fa73a88f390559fa01eb74');
INSERT INTO public.audit VALUES ('TSANDBOX', 43, '{"workspace":"TSANDBOX","seq":43,"at":"2026-12-25T18:47:53.794+00:00","event":"run.pending","run":"315604bc647c378e"}', 'e742ef7d112285a3da79b4fe2300c6779bf4413fa6ac4d80db762b5caeb3a02b');
INSERT INTO public.audit VALUES ('TSANDBOX', 44, '{"workspace":"TSANDBOX","seq":44,"at":"2026-12-25T18:47:53.799+00:00","event":"run.pending","run":"5934a68d6ebd8526"}', '0ae39960b249f59a7886fbe11af83edfbf3cba7378a889006eef42a69849c262');
INSERT INTO public.audit VALUES ('TSANDBOX', 50, '{"workspace":"TSANDBOX","seq":50,"at":"2026-12-25T18:47:54.029+00:00","event":"run.started","run":"f40dc8776e665723","agent":"support","by":"UANA","channel":"CSUPPORT"}', '10fec19422692696bdd233fef4aa1b00dce9801e64668a1ee2e19915b518e07e');
INSERT INTO public.audit VALUES ('TSANDBOX', 51, '{"workspace":"TSANDBOX","seq":51,"at":"2026-12-25T18:47:54.080+00:00","event":"run.running","run":"f40dc8776e665723"}', 'f471ec8276797f0a92e2d0adebc753a7e479f417eb60dcf7c40009ab11b3e6b9');
INSERT INTO public.audit VALUES ('TSANDBOX', 52, '{"workspace":"TSANDBOX","seq":52,"at":"2026-12-25T18:47:54.097+00:00","event":"call.waiting","run":"f40dc8776e665723","call":"b1fa70f0b267880e","tool":"refund","requester":"UANA","args":{"order_id":"bed","amount":90.0},"rule":2}', '27492b4fcfa74fbfd0a45c242cf8ec1da8cba9ee31adcb3071792023c379b994');
INSERT INTO public.audit VALUES ('TSANDBOX', 53, '{"workspace":"TSANDBOX","seq":53,"at":"2026-12-25T18:47:54.099+00:00","event":"request.open","run":"f40dc8776e665723","request":"5634ee6d7b1193e6","call":"b1fa70f0b267880e","kind":"approval","rule":2,"approvers":["UBEN"]}', '5d74a349e4a12bdd2ba06ed08f196a58c8340b3fbc45cf36b72e3cd8c0c85e67');
INSERT INTO public.audit VALUES ('TSANDBOX', 54, '{"workspace":"TSANDBOX","seq":54,"at":"2026-12-25T18:47:54.106+00:00","event":"run.pending","run":"f40dc8776e665723"}', 'a8d85bc8ce84fdd19ca9235f50e369b92317951de3ce0316a346bbe3ba6ba627');
INSERT INTO public.audit VALUES ('TSANDBOX', 55, '{"workspace":"TSANDBOX","seq":55,"at":"2026-12-25T18:47:54.215+00:00","event":"run.started","run":"b0c5b5d4ca1a26f4","agent":"support","by":"UANA","channel":"CSUPPORT"}', 'b27358327d4c692842539329f39c6971ca0a006ade1ef2e3eb2ecd935dbce10c');
INSERT INTO public.audit VALUES ('TSANDBOX', 56, '{"workspace":"TSANDBOX","seq":56,"at":"2026-12-25T18:47:54.244+00:00","event":"run.running","run":"b0c5b5d4ca1a26f4"}', '7ae1e5be428af446181db7c84f9b5298880b24042b20c55f80244ae61f8e8902');
INSERT INTO public.audit VALUES ('TSANDBOX', 57, '{"workspace":"TSANDBOX","seq":57,"at":"2026-12-25T18:47:54.263+00:00","event":"call.waiting","run":"b0c5b5d4ca1a26f4","call":"0b0c96fc8dd1467d","tool":"refund","requester":"UANA","args":{"order_id":"vase","amount":40.0},"rule":2}', '7ac4a7766bfbfe995a9163dd254dde7ebf8a3144fda902c36ae6b4a46e0a9cdf');
INSERT INTO public.audit VALUES ('TSANDBOX', 58, '{"workspace":"TSANDBOX","seq":58,"at":"2026-12-25T18:47:54.264+00:00","event":"request.open","run":"b0c5b5d4ca1a26f4","request":"783a0529865b6972","call":"0b0c96fc8dd1467d","kind":"approval","rule":2,"approvers":["UBEN"]}', 'c1b774fcd88e03fd12181ddd38b8bbba5104a1dc7fb1c6df7b8a0803d5502a87');
INSERT INTO public.audit VALUES ('TSANDBOX', 59, '{"workspace":"TSANDBOX","seq":59,"at":"2026-12-25T18:47:54.275+00:00","event":"run.pending","run":"b0c5b5d4ca1a26f4"}', 'd98156bad6ba27a7b1cb5e9b7fb5f7a190ff1b46d5e1d71ae141805773b019ae');
INSERT INTO public.audit VALUES ('TSANDBOX', 65, '{"workspace":"TSANDBOX","seq":65,"at":"2026-12-25T18:47:54.754+00:00","event":"request.vote","run":"2d7bfe034e47ec19","request":"4b4c6fb59e634be6","by":"UBEN"}', '5ceb37b505c07ec145d6afcdd8720b17079dce221ed2ac927544b662c9c76b2a');
INSERT INTO public.audit VALUES ('TSANDBOX', 72, '{"workspace":"TSANDBOX","seq":72,"at":"2026-12-25T18:47:55.093+00:00","event":"request.vote","run":"15c0637d37d04338","request":"54dec071c3059c08","by":"UBEN","for_grant":true}', 'a6350e6dc586e069fd723adf2734b8831a725d49679c7f178597fde420a56040');
INSERT INTO public.audit VALUES ('TSANDBOX', 73, '{"workspace":"TSANDBOX","seq":73,"at":"2026-12-25T18:47:55.096+00:00","event":"request.answered","run":"15c0637d37d04338","request":"54dec071c3059c08","by":"UBEN","data":{"output":"approved"}}', '439645ac88a8c22f5ebd1bf9572605f15400048257509e05318845a36948d826');
INSERT INTO public.audit VALUES ('TSANDBOX', 74, '{"workspace":"TSANDBOX","seq":74,"at":"2026-12-25T18:47:55.100+00:00","event":"call.ready","run":"15c0637d37d04338","call":"1d9f6cf566ffb1ca","tool":"restart"}', '0d6ee7df733d28e48333e74e67c950d4c1042b2f3877c01a51f328118bdb5571');
INSERT INTO public.audit VALUES ('TSANDBOX', 75, '{"workspace":"TSANDBOX","seq":75,"at":"2026-12-25T18:47:55.104+00:00","event":"grant.made","grant":"00aceab103d86660","tool":"restart","until":"2026-12-25T19:47:55.101430Z","run":"15c0637d37d04338","request":"54dec071c3059c08","rule":3,"same":{"service":"web"},"requester":"UANA","approvers":["UBEN"],"uses":3}', '326d37e4b589aa971fb4609881cedf604d6845bb717e413365daa9f49f9690d3');
INSERT INTO public.audit VALUES ('TSANDBOX', 76, '{"workspace":"TSANDBOX","seq":76,"at":"2026-12-25T18:47:55.107+00:00","event":"run.running","run":"15c0637d37d04338"}', 'a1d4cc6630636ea76c213aa635d0c59873f8999ff432b79b2ff17306765543e8');
INSERT INTO public.audit VALUES ('TSANDBOX', 77, '{"workspace":"TSANDBOX","seq":77,"at":"2026-12-25T18:47:55.158+00:00","event":"call.executing","run":"15c0637d37d04338","call":"1d9f6cf566ffb1ca","tool":"restart"}', 'f49fcde50f406772cdfa247d102cffc119a7fccbbf75bf8050c2f2924fe12b42');
INSERT INTO public.audit VALUES ('TSANDBOX', 78, '{"workspace":"TSANDBOX","seq":78,"at":"2026-12-25T18:47:55.173+00:00","event":"call.done","run":"15c0637d37d04338","call":"1d9f6cf566ffb1ca","tool":"restart","outcome":"succeeded"}', '75cea7448c62ed223ceb83d8c158115a0dc0865a342b67e852a112a6973d31f1');
INSERT INTO public.audit VALUES ('TSANDBOX', 79, '{"workspace":"TSANDBOX","seq":79,"at":"2026-12-25T18:47:55.177+00:00","event":"run.queued","run":"15c0637d37d04338"}', '890640c25821f3dadc7d122542d2c25693ded62a0c445ae01d60eeff48b039e5');
INSERT INTO public.audit VALUES ('TSANDBOX', 80, '{"workspace":"TSANDBOX","seq":80,"at":"2026-12-25T18:47:55.209+00:00","event":"run.running","run":"15c0637d37d04338"}', '5aeccad7de4c3301f0f402ef813bce7338c5030518808112515add910f556732');
INSERT INTO public.audit VALUES ('TSANDBOX', 90, '{"workspace":"TSANDBOX","seq":90,"at":"2026-12-25T18:47:55.770+00:00","event":"run.started","run":"61203338a790a7f3","agent":"support","by":"UANA","channel":"CSUPPORT"}', '9edfa68c97a2c96a2401466aae781d875452afe30d54d1852c4023c7187f24c6');
INSERT INTO public.audit VALUES ('TSANDBOX', 91, '{"workspace":"TSANDBOX","seq":91,"at":"2026-12-25T18:47:55.799+00:00","event":"run.running","run":"61203338a790a7f3"}', 'd704ec24c723e49e22b2342c13a92282e1e366b3a4ea605c980356dd0b79345d');
INSERT INTO public.audit VALUES ('TSANDBOX', 92, '{"workspace":"TSANDBOX","seq":92,"at":"2026-12-25T18:47:55.815+00:00","event":"call.waiting","run":"61203338a790a7f3","call":"2f683254d83b8ada","tool":"refund","requester":"UANA","args":{"order_id":"kettle","amount":20.0},"rule":2}', 'f4acbbe14645b867ea39ae1bff3bae905634f7230e7b44555393e17d98cfcc11');
INSERT INTO public.audit VALUES ('TSANDBOX', 93, '{"workspace":"TSANDBOX","seq":93,"at":"2026-12-25T18:47:55.817+00:00","event":"request.open","run":"61203338a790a7f3","request":"7299391611f56988","call":"2f683254d83b8ada","kind":"approval","rule":2,"approvers":["UBEN"]}', 'f3b68f07e41bea620dc15286aabd02bca64017d5fa7390c9f0e59ebee734c2ec');
INSERT INTO public.audit VALUES ('TSANDBOX', 94, '{"workspace":"TSANDBOX","seq":94,"at":"2026-12-25T18:47:55.825+00:00","event":"run.pending","run":"61203338a790a7f3"}', '8b5879fa440ed78725d7d8328618f59f7dcbb466a776fdff11962b38f2f36009');
INSERT INTO public.audit VALUES ('TSANDBOX', 100, '{"workspace":"TSANDBOX","seq":100,"at":"2026-12-25T18:47:56.316+00:00","event":"request.vote","run":"61203338a790a7f3","request":"7299391611f56988","by":"UBEN"}', '55401efa2bf4313372ae22160432c73c0bf5991971f318b208200877f728e200');
INSERT INTO public.audit VALUES ('TSANDBOX', 101, '{"workspace":"TSANDBOX","seq":101,"at":"2026-12-25T18:47:56.323+00:00","event":"request.answered","run":"61203338a790a7f3","request":"7299391611f56988","by":"UBEN","data":{"output":"approved"}}', '9d17090af5056800c5cddb00775f75a428ceda3f75b7b866765b71a043e4a34c');
INSERT INTO public.audit VALUES ('TSANDBOX', 102, '{"workspace":"TSANDBOX","seq":102,"at":"2026-12-25T18:47:56.325+00:00","event":"call.ready","run":"61203338a790a7f3","call":"2f683254d83b8ada","tool":"refund"}', '63782574dbfeeb157e265b6d5b864a1ba5d799d4d6dd97d8f68d5e85e027147b');
INSERT INTO public.audit VALUES ('TSANDBOX', 103, '{"workspace":"TSANDBOX","seq":103,"at":"2026-12-25T18:47:56.327+00:00","event":"run.running","run":"61203338a790a7f3"}', '776ef1364a1de089362b38132a264bbc35af090406c8a522512534ebf12f2013');
INSERT INTO public.audit VALUES ('TSANDBOX', 104, '{"workspace":"TSANDBOX","seq":104,"at":"2026-12-25T18:47:56.410+00:00","event":"request.vote","run":"16ea07238978e4a0","request":"a0caf03fa05c7f67","by":"UBEN"}', 'a6a07e01c24d57f3b6d8bfbf8f64b5d7466d98a0e6b250a3d26561b3e1bfb285');
INSERT INTO public.audit VALUES ('TSANDBOX', 105, '{"workspace":"TSANDBOX","seq":105,"at":"2026-12-25T18:47:56.449+00:00","event":"call.executing","run":"61203338a790a7f3","call":"2f683254d83b8ada","tool":"refund"}', 'c177abc402e794bf82e63b5108f85053a74e6ae2768cc2d65247ab1259819de7');
INSERT INTO public.audit VALUES ('TSANDBOX', 107, '{"workspace":"TSANDBOX","seq":107,"at":"2026-12-25T18:47:56.509+00:00","event":"run.started","run":"07accc1255863553","agent":"support","by":"UANA","channel":"CSUPPORT"}', '8611727bca855cc36617c3e3de070d1ab4dd17799418f9b0d143770163462987');
INSERT INTO public.audit VALUES ('TSANDBOX', 108, '{"workspace":"TSANDBOX","seq":108,"at":"2026-12-25T18:47:56.540+00:00","event":"call.done","run":"61203338a790a7f3","call":"2f683254d83b8ada","tool":"refund","outcome":"succeeded"}', '593926c7f37e15f6ba790100acb6413e701852599ee98aa420be2f5c7be6456f');
INSERT INTO public.audit VALUES ('TSANDBOX', 109, '{"workspace":"TSANDBOX","seq":109,"at":"2026-12-25T18:47:56.544+00:00","event":"run.queued","run":"61203338a790a7f3"}', '8de2d45b65e12ba1e2664e835cbb491a6b4281eb715047cee3f8e49d56e77ca0');
INSERT INTO public.audit VALUES ('TSANDBOX', 110, '{"workspace":"TSANDBOX","seq":110,"at":"2026-12-25T18:47:56.616+00:00","event":"run.running","run":"07accc1255863553"}', '43d0ebe315ede0bf5c7ead72183e502f4f19651377c3f32923c0fddc60d180a5');
INSERT INTO public.audit VALUES ('TSANDBOX', 111, '{"workspace":"TSANDBOX","seq":111,"at":"2026-12-25T18:47:56.788+00:00","event":"run.running","run":"61203338a790a7f3"}', '4cb324b1eb9f079479d1822c10c9f9e4ac319a22f60033ef25291980a496bee6');
INSERT INTO public.audit VALUES ('TSANDBOX', 112, '{"workspace":"TSANDBOX","seq":112,"at":"2026-12-25T18:47:56.872+00:00","event":"run.done","run":"61203338a790a7f3"}', 'f5ad600b0f8d754f15c757842742e3bcd02580af6f3ea811dd242dfbe9c55af0');
INSERT INTO public.audit VALUES ('TSANDBOX', 85, '{"workspace":"TSANDBOX","seq":85,"at":"2026-12-25T18:47:55.460+00:00","event":"call.executing","run":"0cee957b018ef758","call":"b2bc16b39e7dd77e","tool":"get_order"}', '1b3e4f520373f27f2254a0e34402c03b7f292d59bdb129b53f1d6112d6a6c1b0');
INSERT INTO public.audit VALUES ('TSANDBOX', 86, '{"workspace":"TSANDBOX","seq":86,"at":"2026-12-25T18:47:55.481+00:00","event":"call.done","run":"0cee957b018ef758","call":"b2bc16b39e7dd77e","tool":"get_order","outcome":"succeeded"}', '748a279ae96dcdc0f0e61c985e1aae0270eb32f18be22bf67c0658929dcab030');
INSERT INTO public.audit VALUES ('TSANDBOX', 87, '{"workspace":"TSANDBOX","seq":87,"at":"2026-12-25T18:47:55.486+00:00","event":"run.queued","run":"0cee957b018ef758"}', '89eda4f1a0444d8524cc7fc7645cc6d8f33e06e745528d737032aff20aab4e24');
INSERT INTO public.audit VALUES ('TSANDBOX', 88, '{"workspace":"TSANDBOX","seq":88,"at":"2026-12-25T18:47:55.518+00:00","event":"run.running","run":"0cee957b018ef758"}', '0db0c57f989266556050bdf645b0c0feab82e80ebbd3189650b6b832bd5945e2');
INSERT INTO public.audit VALUES ('TSANDBOX', 89, '{"workspace":"TSANDBOX","seq":89,"at":"2026-12-25T18:47:55.534+00:00","event":"run.done","run":"0cee957b018ef758"}', '6c9cb1c7b207883f13df1107cdf30aa2fb815b1ab8cc4d5c78d532be377d247a');
INSERT INTO public.audit VALUES ('TSANDBOX', 95, '{"workspace":"TSANDBOX","seq":95,"at":"2026-12-25T18:47:55.936+00:00","event":"run.started","run":"16ea07238978e4a0","agent":"support","by":"UANA","channel":"CSUPPORT"}', '972409dddd0eea150630de0d2b53a6e6fc34acf17d88499efe6bba7fba741d9a');
INSERT INTO public.audit VALUES ('TSANDBOX', 96, '{"workspace":"TSANDBOX","seq":96,"at":"2026-12-25T18:47:55.962+00:00","event":"run.running","run":"16ea07238978e4a0"}', '1f3b71c4a6b2d1ea4b6e4692a6d4fad98c069ace873ecc6cb287f76651179306');
INSERT INTO public.audit VALUES ('TSANDBOX', 97, '{"workspace":"TSANDBOX","seq":97,"at":"2026-12-25T18:47:55.979+00:00","event":"call.waiting","run":"16ea07238978e4a0","call":"79723fcb896b2537","tool":"refund","requester":"UANA","args":{"order_id":"sofa","amount":700.0},"rule":1}', 'e5612703e77266c49ee2a07169ba5e99bb948a5015b4525aeb43bd847d6fa652');
INSERT INTO public.audit VALUES ('TSANDBOX', 98, '{"workspace":"TSANDBOX","seq":98,"at":"2026-12-25T18:47:55.983+00:00","event":"request.open","run":"16ea07238978e4a0","request":"a0caf03fa05c7f67","call":"79723fcb896b2537","kind":"approval","rule":1,"approvers":["@finance"],"quorum":2}', '32089c87d1101239b8cd8926921686144606f96bc136a1d66c4de5d7f3176da7');
INSERT INTO public.audit VALUES ('TSANDBOX', 99, '{"workspace":"TSANDBOX","seq":99,"at":"2026-12-25T18:47:55.991+00:00","event":"run.pending","run":"16ea07238978e4a0"}', 'b7321ce7a75642346b0e2a6642eb634c1a21dc4386c74d0f319c2227183c2e01');
INSERT INTO public.audit VALUES ('TSANDBOX', 106, '{"workspace":"TSANDBOX","seq":106,"at":"2026-12-25T18:47:56.462+00:00","event":"request.refused","run":"16ea07238978e4a0","request":"a0caf03fa05c7f67","by":"UDEE","why":"not_allowed"}', '0f4f12f9e175cf4d7a122d9a0f3009f31851b6db587db5e8decd1d1aaa13305e');
INSERT INTO public.audit VALUES ('TSANDBOX', 113, '{"workspace":"TSANDBOX","seq":113,"at":"2026-12-25T18:47:56.805+00:00","event":"call.waiting","run":"07accc1255863553","call":"a26345dfb31ce10e","tool":"refund","requester":"UANA","args":{"order_id":"clock","amount":60.0},"rule":2}', 'f7248c56a8a2519be64b77ed1da19afbbd36605061ff3114d43fef9d2237eccb');
INSERT INTO public.audit VALUES ('TSANDBOX', 114, '{"workspace":"TSANDBOX","seq":114,"at":"2026-12-25T18:47:56.808+00:00","event":"request.open","run":"07accc1255863553","request":"2665805fc017d218","call":"a26345dfb31ce10e","kind":"approval","rule":2,"approvers":["UBEN"]}', '616b435713642b4d56cc86ab829540c52a3114e2e57de305725018897b7fca27');
INSERT INTO public.audit VALUES ('TSANDBOX', 115, '{"workspace":"TSANDBOX","seq":115,"at":"2026-12-25T18:47:56.872+00:00","event":"run.pending","run":"07accc1255863553"}', 'cb04ab18240c5df5726687bb31d411d51eb65fe7d83011d5a81193792859d244');
INSERT INTO public.audit VALUES ('library', 1, '{"workspace":"library","seq":1,"at":"2026-12-25T18:47:57.123+00:00","event":"run.started","run":"ed281d4a389b047c","agent":"archivist","by":"code"}', '278b4be026ecd76166158b8a833ca571ede70e1c619a15ad48a5995eb99d3875');
INSERT INTO public.audit VALUES ('library', 2, '{"workspace":"library","seq":2,"at":"2026-12-25T18:47:57.131+00:00","event":"run.running","run":"ed281d4a389b047c"}', 'e125501361c12eef9c16aca88c3d92b098e0708b98a18db2c61589eb0b4ff180');
INSERT INTO public.audit VALUES ('library', 3, '{"workspace":"library","seq":3,"at":"2026-12-25T18:47:57.140+00:00","event":"call.waiting","run":"ed281d4a389b047c","call":"9fb6f116974fb139","tool":"archive","args":{"year":2020},"rule":1}', '2d1708eb3355548d9c319acc1f2505f1372aefaaa39190528ca6390f484375a1');
INSERT INTO public.audit VALUES ('library', 4, '{"workspace":"library","seq":4,"at":"2026-12-25T18:47:57.142+00:00","event":"request.open","run":"ed281d4a389b047c","request":"f9f8a8ba84dd5e17","call":"9fb6f116974fb139","kind":"approval","rule":1,"approvers":["requester"]}', '55dc5a442c6f0eb71fcc952d00bf3b737d5e558d90bb665efcc5fe9c7eed53f6');
INSERT INTO public.audit VALUES ('library', 5, '{"workspace":"library","seq":5,"at":"2026-12-25T18:47:57.144+00:00","event":"run.pending","run":"ed281d4a389b047c"}', 'e3cb16a7d4ba27ef39e56751f761973bca5d2e9d4b5ac7fc1d03131b4d61fdfe');
INSERT INTO public.calls VALUES ('67a4ebc956d375fd', 'TSANDBOX', 'c2674788cf508b2b', 'c2674788cf508b2b', NULL, NULL, 0, 0, '""', '"deploy"', '{"version":"v7"}', NULL, '{"action":"ask","approvers":["UBEN"]}', 'waiting', 0, NULL, NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.calls VALUES ('c080dff2e913360c', 'TSANDBOX', 'e67c21979dda6b82', 'e67c21979dda6b82', NULL, NULL, 0, 0, '"call_0_0"', '"refund"', '{"order_id":"desk","amount":50.0}', NULL, '{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}', 'waiting', 0, NULL, NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.calls VALUES ('2b41f8ad42e2f117', 'TSANDBOX', '7ad03f3b7065c01a', '7ad03f3b7065c01a', NULL, NULL, 0, 0, '"call_0_0"', '"set_password"', '{"user":"zoë","password":"example-password"}', '{"user":"zoë","password":"•••••• (secret)"}', '{"action":"ask","approvers":["UBEN"]}', 'waiting', 0, NULL, NULL, '[]', NULL, NULL, NULL, NULL, NULL, '{"text":"Ends 2 sessions of zoë.","digest":"3fa539ac1aac1b8977482a3c64420a7773f4e11590eea018df405e10fda30b9e"}', NULL, false, NULL, NULL);
INSERT INTO public.calls VALUES ('e195a1655a23664e', 'TSANDBOX', '6875558c63c70860', '6875558c63c70860', NULL, NULL, 0, 0, '"call_0_0"', '"refund"', '{"order_id":"lamp","amount":80.0}', NULL, '{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}', 'waiting', 0, NULL, NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.calls VALUES ('98a1bb92028a1abf', 'TSANDBOX', 'f2324cff85dee471', 'f2324cff85dee471', NULL, NULL, 0, 0, '"call_0_0"', '"ship"', '{"order_id":"1042","carrier":"post"}', NULL, '{"action":"ask","approvers":["UBEN"]}', 'waiting', 0, NULL, NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.calls VALUES ('2cabf19884682fd5', 'TSANDBOX', '0df15fe383c64fdf', '0df15fe383c64fdf', NULL, NULL, 0, 0, '"call_0_0"', '"change_address"', '{"order_id":"1043"}', NULL, '{"action":"allow","rule":4,"approvers":["UBEN"]}', 'waiting', 1, NULL, NULL, '[]', NULL, '"What is the new address?"', NULL, NULL, NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.calls VALUES ('886ce0e68a45d11a', 'TSANDBOX', '5934a68d6ebd8526', '5934a68d6ebd8526', NULL, '315604bc647c378e', 0, 0, '"call_0_0"', '"task"', '{"agent":"billing","prompt":"refund the chair"}', NULL, '{"action":"allow","approvers":["UBEN"]}', 'waiting', 0, NULL, NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.calls VALUES ('fdf84019d6583b76', 'TSANDBOX', '5934a68d6ebd8526', '315604bc647c378e', '["support","billing"]', NULL, 0, 0, '"call_0_0"', '"refund"', '{"order_id":"chair","amount":70.0}', NULL, '{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}', 'waiting', 0, NULL, NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.calls VALUES ('60dbfc675173327f', 'TSANDBOX', '814ebffd6dc60545', '814ebffd6dc60545', NULL, NULL, 0, 0, '"call_0_0"', '"refund"', '{"order_id":"rug","amount":30.0}', NULL, '{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}', 'waiting', 0, NULL, NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.calls VALUES ('b1fa70f0b267880e', 'TSANDBOX', 'f40dc8776e665723', 'f40dc8776e665723', NULL, NULL, 0, 0, '"call_0_0"', '"refund"', '{"order_id":"bed","amount":90.0}', NULL, '{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}', 'waiting', 0, NULL, NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.calls VALUES ('0b0c96fc8dd1467d', 'TSANDBOX', 'b0c5b5d4ca1a26f4', 'b0c5b5d4ca1a26f4', NULL, NULL, 0, 0, '"call_0_0"', '"refund"', '{"order_id":"vase","amount":40.0}', NULL, '{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}', 'waiting', 0, NULL, NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.calls VALUES ('9214ae3a02b31746', 'TSANDBOX', '2d7bfe034e47ec19', '2d7bfe034e47ec19', NULL, NULL, 0, 0, '"call_0_0"', '"refund"', '{"order_id":"piano","amount":900.0}', NULL, '{"action":"ask","rule":1,"approvers":["@finance"],"quorum":2}', 'waiting', 0, NULL, NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.calls VALUES ('2f683254d83b8ada', 'TSANDBOX', '61203338a790a7f3', '61203338a790a7f3', NULL, NULL, 0, 0, '"call_0_0"', '"refund"', '{"order_id":"kettle","amount":20.0}', NULL, '{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}', 'done', 1, NULL, 'c008ed19a910e069c58d9743909f149b', '["UBEN"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, 'succeeded', '"did refund kettle 20.0 [''UBEN'']"');
INSERT INTO public.calls VALUES ('a26345dfb31ce10e', 'TSANDBOX', '07accc1255863553', '07accc1255863553', NULL, NULL, 0, 0, '"call_0_0"', '"refund"', '{"order_id":"clock","amount":60.0}', NULL, '{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}', 'waiting', 0, NULL, NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.calls VALUES ('1d9f6cf566ffb1ca', 'TSANDBOX', '15c0637d37d04338', '15c0637d37d04338', NULL, NULL, 0, 0, '"call_0_0"', '"restart"', '{"service":"web","pod":"one"}', NULL, '{"action":"ask","rule":3,"approvers":["UBEN"],"grant":{"for":"PT1H","uses":3,"same":["service"]},"fingerprint":"c8ccb306255ddb30"}', 'done', 1, NULL, 'f9c5b7fb33bf9ee3fc86798a3572e951', '["UBEN"]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, 'succeeded', '"did restart web one"');
INSERT INTO public.calls VALUES ('9fb6f116974fb139', 'library', 'ed281d4a389b047c', 'ed281d4a389b047c', NULL, NULL, 0, 0, '"call_0_0"', '"archive"', '{"year":2020}', NULL, '{"action":"ask","rule":1,"approvers":["requester"]}', 'waiting', 0, NULL, NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.calls VALUES ('b2bc16b39e7dd77e', 'TSANDBOX', '0cee957b018ef758', '0cee957b018ef758', NULL, NULL, 0, 0, '"call_0_0"', '"get_order"', '{"order_id":"1044"}', NULL, '{"action":"allow","approvers":["UBEN"]}', 'done', 1, NULL, NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, 'succeeded', '"Order 1044 is a blue kettle."');
INSERT INTO public.calls VALUES ('79723fcb896b2537', 'TSANDBOX', '16ea07238978e4a0', '16ea07238978e4a0', NULL, NULL, 0, 0, '"call_0_0"', '"refund"', '{"order_id":"sofa","amount":700.0}', NULL, '{"action":"ask","rule":1,"approvers":["@finance"],"quorum":2}', 'waiting', 0, NULL, NULL, '[]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, NULL);
INSERT INTO public.grants VALUES ('00aceab103d86660', 'TSANDBOX', 'UANA', 'restart', 'c8ccb306255ddb30', '26bebe55919d6dba61c5540869ac8248', '["UBEN"]', 0, 3, '2026-12-25 19:47:55.10143+00', NULL, NULL);
INSERT INTO public.idempotency VALUES ('68b9923aeef8a986', 'a7937b64b8caa58f03721bb6bacf5c78cb235febe0e70b1b84cd99541461a08e', 'TSANDBOX', '95ddc4f54326c3158dba72a13080d0dfcf8697444357524c88b2750a9e7e2b67', 'c2674788cf508b2b', '2026-12-25 18:47:52.313961+00');
INSERT INTO public.keys VALUES ('68b9923aeef8a986', 'TSANDBOX', 'ci', 'UANA', 'CSUPPORT', 'a00f568a165835369a5d077c05c14b7a0e30d3d5c83de418d3041d4ce6bd7a4e', '2026-12-25 18:47:51.575272+00', NULL);
INSERT INTO public.messages VALUES ('e67c21979dda6b82', 0, 'TSANDBOX', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"desk","amount":50},"problem":null}]}');
INSERT INTO public.messages VALUES ('7ad03f3b7065c01a', 0, 'TSANDBOX', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"set_password","arguments":{"user":"zoë","password":"example-password"},"problem":null}]}');
INSERT INTO public.messages VALUES ('6875558c63c70860', 0, 'TSANDBOX', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"lamp","amount":80},"problem":null}]}');
INSERT INTO public.messages VALUES ('f2324cff85dee471', 0, 'TSANDBOX', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"ship","arguments":{"order_id":"1042"},"problem":null}]}');
INSERT INTO public.messages VALUES ('0df15fe383c64fdf', 0, 'TSANDBOX', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"change_address","arguments":{"order_id":"1043"},"problem":null}]}');
INSERT INTO public.messages VALUES ('5934a68d6ebd8526', 0, 'TSANDBOX', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"task","arguments":{"agent":"billing","prompt":"refund the chair"},"problem":null}]}');
INSERT INTO public.messages VALUES ('315604bc647c378e', 0, 'TSANDBOX', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"chair","amount":70},"problem":null}]}');
INSERT INTO public.messages VALUES ('814ebffd6dc60545', 0, 'TSANDBOX', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"rug","amount":30},"problem":null}]}');
INSERT INTO public.messages VALUES ('f40dc8776e665723', 0, 'TSANDBOX', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"bed","amount":90},"problem":null}]}');
INSERT INTO public.messages VALUES ('b0c5b5d4ca1a26f4', 0, 'TSANDBOX', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"vase","amount":40},"problem":null}]}');
INSERT INTO public.messages VALUES ('2d7bfe034e47ec19', 0, 'TSANDBOX', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"piano","amount":900},"problem":null}]}');
INSERT INTO public.messages VALUES ('15c0637d37d04338', 0, 'TSANDBOX', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"restart","arguments":{"service":"web","pod":"one"},"problem":null}]}');
INSERT INTO public.messages VALUES ('15c0637d37d04338', 1, 'TSANDBOX', 'assistant', '{"text":"Finished: did restart web one","calls":[]}');
INSERT INTO public.messages VALUES ('0cee957b018ef758', 0, 'TSANDBOX', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"get_order","arguments":{"order_id":"1044"},"problem":null}]}');
INSERT INTO public.messages VALUES ('0cee957b018ef758', 1, 'TSANDBOX', 'assistant', '{"text":"Finished: Order 1044 is a blue kettle.","calls":[]}');
INSERT INTO public.messages VALUES ('61203338a790a7f3', 0, 'TSANDBOX', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"kettle","amount":20},"problem":null}]}');
INSERT INTO public.messages VALUES ('16ea07238978e4a0', 0, 'TSANDBOX', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"sofa","amount":700},"problem":null}]}');
INSERT INTO public.messages VALUES ('07accc1255863553', 0, 'TSANDBOX', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"refund","arguments":{"order_id":"clock","amount":60},"problem":null}]}');
INSERT INTO public.messages VALUES ('61203338a790a7f3', 1, 'TSANDBOX', 'assistant', '{"text":"Finished: did refund kettle 20.0 [''UBEN'']","calls":[]}');
INSERT INTO public.messages VALUES ('ed281d4a389b047c', 0, 'library', 'assistant', '{"text":"","calls":[{"id":"call_0_0","name":"archive","arguments":{"year":2020},"problem":null}]}');
INSERT INTO public.outbox VALUES (35, 'TSANDBOX', '2d7bfe034e47ec19', 'aside', '4b4c6fb59e634be6', 'CSUPPORT', false, '{"what":"vote","by":"UBEN","have":1,"need":2}', 0, NULL, 0, 0, 0, 'CSUPPORT', '1798224474.807644', '625c90485da4e334');
INSERT INTO public.outbox VALUES (1, 'TSANDBOX', 'c2674788cf508b2b', 'status', '', 'CSUPPORT', false, NULL, 1, NULL, 0, 0, 0, 'CSUPPORT', '1798224472.508473', '94253afc609f17db');
INSERT INTO public.outbox VALUES (2, 'TSANDBOX', 'c2674788cf508b2b', 'card', '44beb38fd0cea1fe', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, 'CSUPPORT', '1798224472.561278', '9cf5be41c4f036ff');
INSERT INTO public.outbox VALUES (3, 'TSANDBOX', 'c2674788cf508b2b', 'copies', '44beb38fd0cea1fe', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (22, 'TSANDBOX', '814ebffd6dc60545', 'status', '', 'CSUPPORT', false, NULL, 1, NULL, 0, 0, 0, 'CSUPPORT', '1798224473.976215', 'b37bac817cf8cfeb');
INSERT INTO public.outbox VALUES (4, 'TSANDBOX', 'e67c21979dda6b82', 'status', '', 'CSUPPORT', false, NULL, 1, NULL, 0, 0, 0, 'CSUPPORT', '1798224472.744345', '1d7078be514c9264');
INSERT INTO public.outbox VALUES (5, 'TSANDBOX', 'e67c21979dda6b82', 'card', 'c50f028826d752c3', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, 'CSUPPORT', '1798224472.779991', '038f056aa46f721b');
INSERT INTO public.outbox VALUES (6, 'TSANDBOX', 'e67c21979dda6b82', 'copies', 'c50f028826d752c3', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (23, 'TSANDBOX', '814ebffd6dc60545', 'card', '1be2e7b3b7894e97', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, 'CSUPPORT', '1798224474.002066', 'b4b3a258c173c91f');
INSERT INTO public.outbox VALUES (7, 'TSANDBOX', '7ad03f3b7065c01a', 'status', '', 'CSUPPORT', false, NULL, 1, NULL, 0, 0, 0, 'CSUPPORT', '1798224472.932072', '78e675fc3d386744');
INSERT INTO public.outbox VALUES (8, 'TSANDBOX', '7ad03f3b7065c01a', 'card', '018b04e8e05e8243', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, 'CSUPPORT', '1798224473.053543', '8d430eb3b06f5613');
INSERT INTO public.outbox VALUES (9, 'TSANDBOX', '7ad03f3b7065c01a', 'copies', '018b04e8e05e8243', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (10, 'TSANDBOX', '6875558c63c70860', 'status', '', 'CSUPPORT', false, NULL, 1, NULL, 0, 0, 0, 'CSUPPORT', '1798224473.200085', '3ae34bbe5af7169d');
INSERT INTO public.outbox VALUES (11, 'TSANDBOX', '6875558c63c70860', 'card', '587063097c2a10cf', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, 'CSUPPORT', '1798224473.236128', 'f928cd78be17c144');
INSERT INTO public.outbox VALUES (12, 'TSANDBOX', '6875558c63c70860', 'copies', '587063097c2a10cf', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (24, 'TSANDBOX', '814ebffd6dc60545', 'copies', '1be2e7b3b7894e97', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (13, 'TSANDBOX', 'f2324cff85dee471', 'status', '', 'CSUPPORT', false, NULL, 1, NULL, 0, 0, 0, 'CSUPPORT', '1798224473.375902', '4c9e769c5dd7d7fb');
INSERT INTO public.outbox VALUES (14, 'TSANDBOX', 'f2324cff85dee471', 'card', 'a33d5a994ecf1268', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, 'CSUPPORT', '1798224473.401959', 'bdd2b392562d3d94');
INSERT INTO public.outbox VALUES (15, 'TSANDBOX', 'f2324cff85dee471', 'copies', 'a33d5a994ecf1268', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (16, 'TSANDBOX', '0df15fe383c64fdf', 'status', '', 'CSUPPORT', false, NULL, 1, NULL, 0, 0, 0, 'CSUPPORT', '1798224473.559791', 'd8c99abb71295e46');
INSERT INTO public.outbox VALUES (17, 'TSANDBOX', '0df15fe383c64fdf', 'card', '083fde8ed41f6e69', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, 'CSUPPORT', '1798224473.633032', 'ae144ab05f717ae7');
INSERT INTO public.outbox VALUES (18, 'TSANDBOX', '0df15fe383c64fdf', 'copies', '083fde8ed41f6e69', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (19, 'TSANDBOX', '5934a68d6ebd8526', 'status', '', 'CSUPPORT', false, NULL, 1, NULL, 0, 0, 0, 'CSUPPORT', '1798224473.734962', 'a8663dc3c72c3e2b');
INSERT INTO public.outbox VALUES (20, 'TSANDBOX', '5934a68d6ebd8526', 'card', '000b72cb9f6112c1', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, 'CSUPPORT', '1798224473.848798', '70b8fb44fe3c6302');
INSERT INTO public.outbox VALUES (21, 'TSANDBOX', '5934a68d6ebd8526', 'copies', '000b72cb9f6112c1', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (25, 'TSANDBOX', 'f40dc8776e665723', 'status', '', 'CSUPPORT', false, NULL, 1, NULL, 0, 0, 0, 'CSUPPORT', '1798224474.148013', '08efc71a974b1cb3');
INSERT INTO public.outbox VALUES (26, 'TSANDBOX', 'f40dc8776e665723', 'card', '5634ee6d7b1193e6', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, 'CSUPPORT', '1798224474.178810', 'ed69a034c3ef0d56');
INSERT INTO public.outbox VALUES (27, 'TSANDBOX', 'f40dc8776e665723', 'copies', '5634ee6d7b1193e6', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (28, 'TSANDBOX', 'b0c5b5d4ca1a26f4', 'status', '', 'CSUPPORT', false, NULL, 1, NULL, 0, 0, 0, 'CSUPPORT', '1798224474.279280', 'fd73cce4a3bef2f1');
INSERT INTO public.outbox VALUES (29, 'TSANDBOX', 'b0c5b5d4ca1a26f4', 'card', '783a0529865b6972', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, 'CSUPPORT', '1798224474.346630', 'e51eab673a91f558');
INSERT INTO public.outbox VALUES (30, 'TSANDBOX', 'b0c5b5d4ca1a26f4', 'copies', '783a0529865b6972', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (31, 'TSANDBOX', '2d7bfe034e47ec19', 'status', '', 'CSUPPORT', false, NULL, 1, NULL, 0, 0, 0, 'CSUPPORT', '1798224474.515168', '5452a3570d1d8a4f');
INSERT INTO public.outbox VALUES (32, 'TSANDBOX', '2d7bfe034e47ec19', 'card', '4b4c6fb59e634be6', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, 'CSUPPORT', '1798224474.585364', 'afb4568a094eeee7');
INSERT INTO public.outbox VALUES (33, 'TSANDBOX', '2d7bfe034e47ec19', 'copies', '4b4c6fb59e634be6', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (34, 'TSANDBOX', '2d7bfe034e47ec19', 'card', '4b4c6fb59e634be6', 'UCHO', true, 'false', 0, NULL, 0, 0, 0, 'DCHO', '1798224474.704171', 'affe643d1eab4f06');
INSERT INTO public.outbox VALUES (38, 'TSANDBOX', '15c0637d37d04338', 'copies', '54dec071c3059c08', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (41, 'TSANDBOX', '0cee957b018ef758', 'status', '', 'CSUPPORT', false, NULL, 1, NULL, 0, 0, 0, 'CSUPPORT', '1798224475.444129', '563a523dc72cbb4b');
INSERT INTO public.outbox VALUES (37, 'TSANDBOX', '15c0637d37d04338', 'card', '54dec071c3059c08', 'CSUPPORT', false, NULL, 2, NULL, 0, 0, 0, 'CSUPPORT', '1798224475.024519', '6a85b24d618c7ed2');
INSERT INTO public.outbox VALUES (39, 'TSANDBOX', '15c0637d37d04338', 'grant', '00aceab103d86660', 'CSUPPORT', false, '{"call":"1d9f6cf566ffb1ca","same":["service"]}', 0, NULL, 0, 0, 0, 'CSUPPORT', '1798224475.275916', '0efa4104440968bc');
INSERT INTO public.outbox VALUES (36, 'TSANDBOX', '15c0637d37d04338', 'status', '', 'CSUPPORT', false, NULL, 3, NULL, 0, 0, 0, 'CSUPPORT', '1798224474.892017', 'bba5c35a03c40e14');
INSERT INTO public.outbox VALUES (40, 'TSANDBOX', '15c0637d37d04338', 'result', '', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, 'CSUPPORT', '1798224475.344121', 'c0b3b3f3ec490313');
INSERT INTO public.outbox VALUES (42, 'TSANDBOX', '0cee957b018ef758', 'result', '', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, 'CSUPPORT', '1798224475.584028', '23f459b1f49087de');
INSERT INTO public.outbox VALUES (46, 'TSANDBOX', '61203338a790a7f3', 'copies', '7299391611f56988', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (48, 'TSANDBOX', '16ea07238978e4a0', 'card', 'a0caf03fa05c7f67', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, 'CSUPPORT', '1798224476.083660', '9fc90b0941f92ae4');
INSERT INTO public.outbox VALUES (47, 'TSANDBOX', '16ea07238978e4a0', 'status', '', 'CSUPPORT', false, NULL, 1, NULL, 0, 0, 0, 'CSUPPORT', '1798224476.060925', '278dbddc0093e755');
INSERT INTO public.outbox VALUES (49, 'TSANDBOX', '16ea07238978e4a0', 'copies', 'a0caf03fa05c7f67', 'CSUPPORT', false, NULL, 0, NULL, 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (50, 'TSANDBOX', '16ea07238978e4a0', 'card', 'a0caf03fa05c7f67', 'UCHO', true, 'false', 0, NULL, 0, 0, 0, 'DCHO', '1798224476.242649', '46d47186ee0acd95');
INSERT INTO public.outbox VALUES (53, 'TSANDBOX', '07accc1255863553', 'status', '', 'CSUPPORT', false, NULL, 1, '2026-12-25 18:47:56.512096+00', 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (44, 'TSANDBOX', '61203338a790a7f3', 'status', '', 'CSUPPORT', false, NULL, 3, '2026-12-25 18:48:56.613499+00', 0, 0, 0, 'CSUPPORT', '1798224475.849330', '3e74cadab6de3e96');
INSERT INTO public.outbox VALUES (51, 'TSANDBOX', '16ea07238978e4a0', 'aside', 'a0caf03fa05c7f67', 'CSUPPORT', false, '{"what":"vote","by":"UBEN","have":1,"need":2}', 0, '2026-12-25 18:48:57.009787+00', 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (52, 'TSANDBOX', NULL, 'whisper', '', 'UDEE', false, '{"text":"You may not answer this. <@UBEN> or <@UCHO> may.","blocks":[{"type":"section","text":{"type":"mrkdwn","text":"You may not answer this. <@UBEN> or <@UCHO> may.","verbatim":true}}],"channel":"CSUPPORT","thread":"1798224476.060925"}', 0, '2026-12-25 18:48:56.723454+00', 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (54, 'TSANDBOX', NULL, 'home', '', 'UANA', false, '{"starts":[0],"seen":"2026-12-25T18:47:56.555788+00:00"}', 0, '2026-12-25 18:48:56.824703+00', 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (55, 'TSANDBOX', '07accc1255863553', 'card', '2665805fc017d218', 'CSUPPORT', false, NULL, 0, '2026-12-25 18:47:56.822923+00', 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (56, 'TSANDBOX', '07accc1255863553', 'copies', '2665805fc017d218', 'CSUPPORT', false, NULL, 0, '2026-12-25 18:47:56.857397+00', 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (57, 'TSANDBOX', '61203338a790a7f3', 'result', '', 'CSUPPORT', false, NULL, 0, '2026-12-25 18:47:56.873711+00', 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (43, 'TSANDBOX', NULL, 'home', '', 'UBEN', false, '{"starts":[0],"seen":"2026-12-25T18:47:55.611434+00:00"}', 3, '2026-12-25 18:48:56.824703+00', 0, 0, 0, NULL, NULL, NULL);
INSERT INTO public.outbox VALUES (45, 'TSANDBOX', '61203338a790a7f3', 'card', '7299391611f56988', 'CSUPPORT', false, NULL, 2, '2026-12-25 18:48:56.613499+00', 0, 0, 0, 'CSUPPORT', '1798224475.884241', '979c547a8ba53096');
INSERT INTO public.procrastinate_events VALUES (5, 2, 'scheduled', '2026-12-25 19:47:48.867645+00');
INSERT INTO public.procrastinate_events VALUES (6, 2, 'deferred', '2026-12-25 18:47:48.879618+00');
INSERT INTO public.procrastinate_events VALUES (9, 4, 'scheduled', '2026-12-26 18:47:52.278076+00');
INSERT INTO public.procrastinate_events VALUES (10, 4, 'deferred', '2026-12-25 18:47:52.310948+00');
INSERT INTO public.procrastinate_events VALUES (19, 8, 'scheduled', '2026-12-25 20:47:52.667854+00');
INSERT INTO public.procrastinate_events VALUES (20, 8, 'deferred', '2026-12-25 18:47:52.679103+00');
INSERT INTO public.procrastinate_events VALUES (33, 13, 'scheduled', '2026-12-26 18:47:52.886419+00');
INSERT INTO public.procrastinate_events VALUES (34, 13, 'deferred', '2026-12-25 18:47:52.903342+00');
INSERT INTO public.procrastinate_events VALUES (46, 18, 'scheduled', '2026-12-25 20:47:53.136659+00');
INSERT INTO public.procrastinate_events VALUES (47, 18, 'deferred', '2026-12-25 18:47:53.151291+00');
INSERT INTO public.procrastinate_events VALUES (55, 22, 'scheduled', '2026-12-26 18:47:53.316428+00');
INSERT INTO public.procrastinate_events VALUES (56, 22, 'deferred', '2026-12-25 18:47:53.327086+00');
INSERT INTO public.procrastinate_events VALUES (69, 27, 'scheduled', '2026-12-26 18:47:53.505004+00');
INSERT INTO public.procrastinate_events VALUES (70, 27, 'deferred', '2026-12-25 18:47:53.52334+00');
INSERT INTO public.procrastinate_events VALUES (88, 34, 'scheduled', '2026-12-25 20:47:53.755335+00');
INSERT INTO public.procrastinate_events VALUES (89, 34, 'deferred', '2026-12-25 18:47:53.771952+00');
INSERT INTO public.procrastinate_events VALUES (98, 38, 'scheduled', '2026-12-25 20:47:53.91306+00');
INSERT INTO public.procrastinate_events VALUES (99, 38, 'deferred', '2026-12-25 18:47:53.922338+00');
INSERT INTO public.procrastinate_events VALUES (108, 42, 'scheduled', '2026-12-25 20:47:54.086534+00');
INSERT INTO public.procrastinate_events VALUES (109, 42, 'deferred', '2026-12-25 18:47:54.09502+00');
INSERT INTO public.procrastinate_events VALUES (119, 46, 'scheduled', '2026-12-25 20:47:54.247571+00');
INSERT INTO public.procrastinate_events VALUES (120, 46, 'deferred', '2026-12-25 18:47:54.260404+00');
INSERT INTO public.procrastinate_events VALUES (131, 51, 'scheduled', '2026-12-26 18:47:54.460188+00');
INSERT INTO public.procrastinate_events VALUES (132, 51, 'deferred', '2026-12-25 18:47:54.468688+00');
INSERT INTO public.procrastinate_events VALUES (151, 58, 'scheduled', '2026-12-26 18:47:54.911644+00');
INSERT INTO public.procrastinate_events VALUES (152, 58, 'deferred', '2026-12-25 18:47:54.925063+00');
INSERT INTO public.procrastinate_events VALUES (194, 73, 'scheduled', '2026-12-25 20:47:55.799703+00');
INSERT INTO public.procrastinate_events VALUES (195, 73, 'deferred', '2026-12-25 18:47:55.809314+00');
INSERT INTO public.procrastinate_events VALUES (206, 78, 'scheduled', '2026-12-26 18:47:55.966231+00');
INSERT INTO public.procrastinate_events VALUES (207, 78, 'deferred', '2026-12-25 18:47:55.975227+00');
INSERT INTO public.procrastinate_events VALUES (224, 84, 'scheduled', '2026-12-25 18:47:56.403087+00');
INSERT INTO public.procrastinate_events VALUES (225, 84, 'deferred', '2026-12-25 18:47:56.403087+00');
INSERT INTO public.procrastinate_events VALUES (228, 86, 'scheduled', '2026-12-25 18:47:56.498426+00');
INSERT INTO public.procrastinate_events VALUES (229, 86, 'deferred', '2026-12-25 18:47:56.498426+00');
INSERT INTO public.procrastinate_events VALUES (234, 88, 'scheduled', '2026-12-25 18:47:56.533363+00');
INSERT INTO public.procrastinate_events VALUES (235, 88, 'deferred', '2026-12-25 18:47:56.533363+00');
INSERT INTO public.procrastinate_events VALUES (242, 91, 'scheduled', '2026-12-25 18:48:56.701956+00');
INSERT INTO public.procrastinate_events VALUES (243, 91, 'deferred', '2026-12-25 18:47:56.840059+00');
INSERT INTO public.procrastinate_events VALUES (244, 92, 'scheduled', '2026-12-25 18:47:56.868458+00');
INSERT INTO public.procrastinate_events VALUES (245, 92, 'deferred', '2026-12-25 18:47:56.868458+00');
INSERT INTO public.procrastinate_events VALUES (246, 93, 'scheduled', '2026-12-25 18:47:56.759386+00');
INSERT INTO public.procrastinate_events VALUES (247, 93, 'deferred', '2026-12-25 18:47:56.759386+00');
INSERT INTO public.procrastinate_events VALUES (248, 94, 'scheduled', '2026-12-25 20:47:56.689513+00');
INSERT INTO public.procrastinate_events VALUES (249, 94, 'deferred', '2026-12-25 18:47:56.759386+00');
INSERT INTO public.procrastinate_events VALUES (250, 95, 'scheduled', '2026-12-25 18:48:56.822472+00');
INSERT INTO public.procrastinate_events VALUES (251, 95, 'deferred', '2026-12-25 18:47:56.943567+00');
INSERT INTO public.procrastinate_events VALUES (252, 96, 'scheduled', '2026-12-25 18:48:56.823142+00');
INSERT INTO public.procrastinate_events VALUES (253, 96, 'deferred', '2026-12-25 18:47:56.988174+00');
INSERT INTO public.procrastinate_events VALUES (254, 97, 'scheduled', '2026-12-25 18:48:56.61258+00');
INSERT INTO public.procrastinate_events VALUES (255, 97, 'deferred', '2026-12-25 18:47:57.027053+00');
INSERT INTO public.procrastinate_jobs VALUES (2, 'tidy', 'tidy', 1771931, 'tidy/all', NULL, '{"key": "all", "failures": 0, "workspace": "*"}', 'todo', '2026-12-25 19:47:48.867645+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (4, 'deadline', 'deadline', 1689127, 'deadline/44beb38fd0cea1fe', NULL, '{"key": "44beb38fd0cea1fe", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-26 18:47:52.278076+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (8, 'deadline', 'deadline', 1768327, 'deadline/c50f028826d752c3', NULL, '{"key": "c50f028826d752c3", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 20:47:52.667854+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (13, 'deadline', 'deadline', 1689127, 'deadline/018b04e8e05e8243', NULL, '{"key": "018b04e8e05e8243", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-26 18:47:52.886419+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (18, 'deadline', 'deadline', 1768326, 'deadline/587063097c2a10cf', NULL, '{"key": "587063097c2a10cf", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 20:47:53.136659+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (22, 'deadline', 'deadline', 1689126, 'deadline/a33d5a994ecf1268', NULL, '{"key": "a33d5a994ecf1268", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-26 18:47:53.316428+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (27, 'deadline', 'deadline', 1689126, 'deadline/083fde8ed41f6e69', NULL, '{"key": "083fde8ed41f6e69", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-26 18:47:53.505004+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (34, 'deadline', 'deadline', 1768326, 'deadline/000b72cb9f6112c1', NULL, '{"key": "000b72cb9f6112c1", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 20:47:53.755335+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (38, 'deadline', 'deadline', 1768326, 'deadline/1be2e7b3b7894e97', NULL, '{"key": "1be2e7b3b7894e97", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 20:47:53.91306+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (42, 'deadline', 'deadline', 1768325, 'deadline/5634ee6d7b1193e6', NULL, '{"key": "5634ee6d7b1193e6", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 20:47:54.086534+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (46, 'deadline', 'deadline', 1768325, 'deadline/783a0529865b6972', NULL, '{"key": "783a0529865b6972", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 20:47:54.247571+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (51, 'deadline', 'deadline', 1689125, 'deadline/4b4c6fb59e634be6', NULL, '{"key": "4b4c6fb59e634be6", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-26 18:47:54.460188+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (58, 'deadline', 'deadline', 1689125, 'deadline/54dec071c3059c08', NULL, '{"key": "54dec071c3059c08", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-26 18:47:54.911644+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (73, 'deadline', 'deadline', 1768324, 'deadline/7299391611f56988', NULL, '{"key": "7299391611f56988", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 20:47:55.799703+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (78, 'deadline', 'deadline', 1689124, 'deadline/a0caf03fa05c7f67', NULL, '{"key": "a0caf03fa05c7f67", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-26 18:47:55.966231+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (84, 'deliver', 'deliver', 1775524, 'deliver/TSANDBOX/CSUPPORT', NULL, '{"key": "TSANDBOX/CSUPPORT", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 18:47:56.403087+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (86, 'deliver', 'deliver', 1775524, 'deliver/TSANDBOX/CSUPPORT', NULL, '{"key": "TSANDBOX/CSUPPORT", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 18:47:56.498426+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (88, 'deliver', 'deliver', 1775524, 'deliver/TSANDBOX/CSUPPORT', NULL, '{"key": "TSANDBOX/CSUPPORT", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 18:47:56.533363+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (91, 'deliver', 'deliver', 1775463, 'deliver/TSANDBOX/UDEE', NULL, '{"key": "TSANDBOX/UDEE", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 18:48:56.701956+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (92, 'deliver', 'deliver', 1775524, 'deliver/TSANDBOX/CSUPPORT', NULL, '{"key": "TSANDBOX/CSUPPORT", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 18:47:56.868458+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (93, 'deliver', 'deliver', 1775524, 'deliver/TSANDBOX/CSUPPORT', NULL, '{"key": "TSANDBOX/CSUPPORT", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 18:47:56.759386+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (94, 'deadline', 'deadline', 1768323, 'deadline/2665805fc017d218', NULL, '{"key": "2665805fc017d218", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 20:47:56.689513+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (95, 'deliver', 'deliver', 1775463, 'deliver/TSANDBOX/UBEN', NULL, '{"key": "TSANDBOX/UBEN", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 18:48:56.822472+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (96, 'deliver', 'deliver', 1775463, 'deliver/TSANDBOX/UANA', NULL, '{"key": "TSANDBOX/UANA", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 18:48:56.823142+00', 0, false, NULL);
INSERT INTO public.procrastinate_jobs VALUES (97, 'deliver', 'deliver', 1775463, 'deliver/TSANDBOX/CSUPPORT', NULL, '{"key": "TSANDBOX/CSUPPORT", "failures": 0, "workspace": "TSANDBOX"}', 'todo', '2026-12-25 18:48:56.61258+00', 0, false, NULL);
INSERT INTO public.receipts VALUES ('TSANDBOX', '1798224472.566190.47e3d526735a460b', '2026-12-25 18:47:52.59535+00');
INSERT INTO public.receipts VALUES ('TSANDBOX', '1798224472.784602.94d59360cc80f52f', '2026-12-25 18:47:52.797964+00');
INSERT INTO public.receipts VALUES ('TSANDBOX', '1798224473.059386.34c3a73cbb027f67', '2026-12-25 18:47:53.075121+00');
INSERT INTO public.receipts VALUES ('TSANDBOX', '1798224473.243405.0e90071242acaa7c', '2026-12-25 18:47:53.259601+00');
INSERT INTO public.receipts VALUES ('TSANDBOX', '1798224473.404198.0e10e6c32c421bf1', '2026-12-25 18:47:53.423048+00');
INSERT INTO public.receipts VALUES ('TSANDBOX', '1798224473.639777.d587e334fe1bbc9d', '2026-12-25 18:47:53.648654+00');
INSERT INTO public.receipts VALUES ('TSANDBOX', '1798224473.852572.5a2ddb3f44858a30', '2026-12-25 18:47:53.871263+00');
INSERT INTO public.receipts VALUES ('TSANDBOX', '1798224474.004107.fdb9fc769b8d75db', '2026-12-25 18:47:54.02084+00');
INSERT INTO public.receipts VALUES ('TSANDBOX', '1798224474.182632.4bddd1e3043dc487', '2026-12-25 18:47:54.209303+00');
INSERT INTO public.receipts VALUES ('TSANDBOX', '1798224474.362952.2d7f173cb0575e6f', '2026-12-25 18:47:54.38846+00');
INSERT INTO public.receipts VALUES ('TSANDBOX', '1798224474.808668.d4ba339135f9ad45', '2026-12-25 18:47:54.823649+00');
INSERT INTO public.receipts VALUES ('TSANDBOX', 'CSUPPORT/1798224475.345084', '2026-12-25 18:47:55.361471+00');
INSERT INTO public.receipts VALUES ('TSANDBOX', '1798224475.754450.42bb35b9c3d8d23d', '2026-12-25 18:47:55.76704+00');
INSERT INTO public.receipts VALUES ('TSANDBOX', '1798224475.886617.a2f42be5e3b53f32', '2026-12-25 18:47:55.924938+00');
INSERT INTO public.receipts VALUES ('TSANDBOX', '1798224476.476091.14964e4e930c9625', '2026-12-25 18:47:56.500896+00');
INSERT INTO public.requests VALUES ('44beb38fd0cea1fe', 'TSANDBOX', 'c2674788cf508b2b', '67a4ebc956d375fd', 'gate', '"44beb38fd0cea1fe"', '{"id":"","kind":"approval","prompt":"Run deploy?"}', '{"action":"ask","approvers":["UBEN"]}', '83d92a3b2fa2af8dc0e98f53a104e546', 'open', '2026-12-25 18:47:52.427799+00', '2026-12-26 18:47:52.427799+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.requests VALUES ('c50f028826d752c3', 'TSANDBOX', 'e67c21979dda6b82', 'c080dff2e913360c', 'gate', '"c50f028826d752c3"', '{"id":"","kind":"approval","prompt":"Run refund?"}', '{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}', '707148c80eca8054476371880b2c196e', 'open', '2026-12-25 18:47:52.690878+00', '2026-12-26 18:47:52.690878+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.requests VALUES ('018b04e8e05e8243', 'TSANDBOX', '7ad03f3b7065c01a', '2b41f8ad42e2f117', 'gate', '"018b04e8e05e8243"', '{"id":"","kind":"approval","prompt":"Run set_password?"}', '{"action":"ask","approvers":["UBEN"]}', 'f2d937adb79964adcd2fc4be3d13c827', 'open', '2026-12-25 18:47:52.907209+00', '2026-12-26 18:47:52.907209+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.requests VALUES ('587063097c2a10cf', 'TSANDBOX', '6875558c63c70860', 'e195a1655a23664e', 'gate', '"587063097c2a10cf"', '{"id":"","kind":"approval","prompt":"Run refund?"}', '{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}', '07f9fc6b335483151484827a44788195', 'open', '2026-12-25 18:47:53.156356+00', '2026-12-26 18:47:53.156356+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.requests VALUES ('a33d5a994ecf1268', 'TSANDBOX', 'f2324cff85dee471', '98a1bb92028a1abf', 'gate', '"a33d5a994ecf1268"', '{"id":"","kind":"approval","prompt":"Run ship?"}', '{"action":"ask","approvers":["UBEN"]}', '673a479986d7a086fe6004f4a6b688b2', 'open', '2026-12-25 18:47:53.334575+00', '2026-12-26 18:47:53.334575+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.requests VALUES ('083fde8ed41f6e69', 'TSANDBOX', '0df15fe383c64fdf', '2cabf19884682fd5', 'tool', '"083fde8ed41f6e69"', '{"id":"","kind":"input","prompt":"What is the new address?"}', '{"action":"ask","rule":4,"approvers":["requester"]}', '0058fc38db536243f2a6f1d286fa732d', 'open', '2026-12-25 18:47:53.540643+00', '2026-12-26 18:47:53.540643+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.requests VALUES ('000b72cb9f6112c1', 'TSANDBOX', '5934a68d6ebd8526', 'fdf84019d6583b76', 'gate', '"000b72cb9f6112c1"', '{"id":"","kind":"approval","prompt":"Run refund?"}', '{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}', 'aa63809fc0afca1a5fac5368fabf77a3', 'open', '2026-12-25 18:47:53.784343+00', '2026-12-26 18:47:53.784343+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.requests VALUES ('1be2e7b3b7894e97', 'TSANDBOX', '814ebffd6dc60545', '60dbfc675173327f', 'gate', '"1be2e7b3b7894e97"', '{"id":"","kind":"approval","prompt":"Run refund?"}', '{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}', '4d49ed6cfc7ab04f22efcd1c6b25ec50', 'open', '2026-12-25 18:47:53.927993+00', '2026-12-26 18:47:53.927993+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.requests VALUES ('5634ee6d7b1193e6', 'TSANDBOX', 'f40dc8776e665723', 'b1fa70f0b267880e', 'gate', '"5634ee6d7b1193e6"', '{"id":"","kind":"approval","prompt":"Run refund?"}', '{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}', 'b96d899b3b6ec79b86f6f01ac11d9176', 'open', '2026-12-25 18:47:54.099002+00', '2026-12-26 18:47:54.099002+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.requests VALUES ('783a0529865b6972', 'TSANDBOX', 'b0c5b5d4ca1a26f4', '0b0c96fc8dd1467d', 'gate', '"783a0529865b6972"', '{"id":"","kind":"approval","prompt":"Run refund?"}', '{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}', 'e6539179b9cc81d1acbe1c4459890882', 'open', '2026-12-25 18:47:54.2645+00', '2026-12-26 18:47:54.2645+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.requests VALUES ('4b4c6fb59e634be6', 'TSANDBOX', '2d7bfe034e47ec19', '9214ae3a02b31746', 'gate', '"4b4c6fb59e634be6"', '{"id":"","kind":"approval","prompt":"Run refund?"}', '{"action":"ask","rule":1,"approvers":["@finance"],"quorum":2}', '996da46df016cd03b3728c02730db45c', 'open', '2026-12-25 18:47:54.472013+00', '2026-12-26 18:47:54.472013+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.requests VALUES ('54dec071c3059c08', 'TSANDBOX', '15c0637d37d04338', '1d9f6cf566ffb1ca', 'gate', '"54dec071c3059c08"', '{"id":"","kind":"approval","prompt":"Run restart?"}', '{"action":"ask","rule":3,"approvers":["UBEN"],"grant":{"for":"PT1H","uses":3,"same":["service"]},"fingerprint":"c8ccb306255ddb30"}', 'f9c5b7fb33bf9ee3fc86798a3572e951', 'answered', '2026-12-25 18:47:54.94107+00', '2026-12-26 18:47:54.94107+00', '{"id":"54dec071c3059c08","ok":true,"data":{"output":"approved"}}', 'UBEN', '2026-12-25 18:47:55.094671+00', NULL, NULL);
INSERT INTO public.requests VALUES ('a0caf03fa05c7f67', 'TSANDBOX', '16ea07238978e4a0', '79723fcb896b2537', 'gate', '"a0caf03fa05c7f67"', '{"id":"","kind":"approval","prompt":"Run refund?"}', '{"action":"ask","rule":1,"approvers":["@finance"],"quorum":2}', '8a65041d2b0b9f97487c1f0a551ee4da', 'open', '2026-12-25 18:47:55.983048+00', '2026-12-26 18:47:55.983048+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.requests VALUES ('7299391611f56988', 'TSANDBOX', '61203338a790a7f3', '2f683254d83b8ada', 'gate', '"7299391611f56988"', '{"id":"","kind":"approval","prompt":"Run refund?"}', '{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}', 'c008ed19a910e069c58d9743909f149b', 'answered', '2026-12-25 18:47:55.816834+00', '2026-12-26 18:47:55.816834+00', '{"id":"7299391611f56988","ok":true,"data":{"output":"approved"}}', 'UBEN', '2026-12-25 18:47:56.317231+00', NULL, NULL);
INSERT INTO public.requests VALUES ('2665805fc017d218', 'TSANDBOX', '07accc1255863553', 'a26345dfb31ce10e', 'gate', '"2665805fc017d218"', '{"id":"","kind":"approval","prompt":"Run refund?"}', '{"action":"ask","rule":2,"approvers":["UBEN"],"editable":["amount"],"remind":"PT2H","escalate":{"after":"PT4H","to":["UDEE"]}}', '1a0899496bb0713ee6586468a52182b1', 'open', '2026-12-25 18:47:56.808266+00', '2026-12-26 18:47:56.808266+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.requests VALUES ('f9f8a8ba84dd5e17', 'library', 'ed281d4a389b047c', '9fb6f116974fb139', 'gate', '"f9f8a8ba84dd5e17"', '{"id":"","kind":"approval","prompt":"Run archive?"}', '{"action":"ask","rule":1,"approvers":["requester"]}', '9bf65282f863fe7387668f7f6a88d43b', 'open', '2026-12-25 18:47:57.142141+00', '2026-12-26 18:47:57.142141+00', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.runs VALUES ('c2674788cf508b2b', 'TSANDBOX', 'server', '"ci"', '44136fa355b3678a1146ad16f7e8649e', '"Run deploy?"', 'UANA', 'CSUPPORT', 'CSUPPORT', NULL, 'CSUPPORT/1798224472.508473', NULL, NULL, NULL, NULL, NULL, NULL, NULL, '68b9923aeef8a986', 'call', 'pending', 0, NULL, 0, 0, 0, NULL, NULL, NULL, NULL, '2026-12-25 18:47:52.348516+00', NULL, NULL);
INSERT INTO public.runs VALUES ('2d7bfe034e47ec19', 'TSANDBOX', 'server', '"support"', 'afd4928de7220348fc63266efd9eb40c', '"refund the piano"', 'UANA', 'CSUPPORT', 'CSUPPORT', NULL, 'CSUPPORT/1798224474.515168', NULL, NULL, NULL, NULL, '{"full_member":true,"names":[]}', NULL, NULL, NULL, NULL, 'pending', 1, NULL, 1, 627, 33, NULL, NULL, NULL, NULL, '2026-12-25 18:47:54.399186+00', NULL, NULL);
INSERT INTO public.runs VALUES ('e67c21979dda6b82', 'TSANDBOX', 'server', '"support"', 'afd4928de7220348fc63266efd9eb40c', '"refund the desk"', 'UANA', 'CSUPPORT', 'CSUPPORT', NULL, 'CSUPPORT/1798224472.744345', NULL, NULL, NULL, NULL, '{"full_member":true,"names":[]}', NULL, NULL, NULL, NULL, 'pending', 1, NULL, 1, 627, 32, NULL, NULL, NULL, NULL, '2026-12-25 18:47:52.603755+00', NULL, NULL);
INSERT INTO public.runs VALUES ('315604bc647c378e', 'TSANDBOX', 'server', '"billing"', 'fa1cd32f0f44bb99e6a9b7824735f731', '"refund the chair"', 'UANA', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '5934a68d6ebd8526', '["support","billing"]', NULL, NULL, 'pending', 1, NULL, 1, 535, 33, NULL, NULL, NULL, NULL, '2026-12-25 18:47:53.710703+00', NULL, NULL);
INSERT INTO public.runs VALUES ('5934a68d6ebd8526', 'TSANDBOX', 'server', '"support"', 'afd4928de7220348fc63266efd9eb40c', '"hand over the chair"', 'UANA', 'CSUPPORT', 'CSUPPORT', NULL, 'CSUPPORT/1798224473.734962', NULL, NULL, NULL, NULL, '{"full_member":true,"names":[]}', NULL, NULL, NULL, NULL, 'pending', 1, NULL, 1, 1163, 69, NULL, NULL, NULL, NULL, '2026-12-25 18:47:53.651981+00', NULL, NULL);
INSERT INTO public.runs VALUES ('7ad03f3b7065c01a', 'TSANDBOX', 'server', '"support"', 'afd4928de7220348fc63266efd9eb40c', '"reset the password"', 'UANA', 'CSUPPORT', 'CSUPPORT', NULL, 'CSUPPORT/1798224472.932072', NULL, NULL, NULL, NULL, '{"full_member":true,"names":[]}', NULL, NULL, NULL, NULL, 'pending', 1, NULL, 1, 628, 37, NULL, NULL, NULL, NULL, '2026-12-25 18:47:52.806215+00', NULL, NULL);
INSERT INTO public.runs VALUES ('0cee957b018ef758', 'TSANDBOX', 'server', '"support"', 'afd4928de7220348fc63266efd9eb40c', '"look up the order"', 'UANA', 'CSUPPORT', 'CSUPPORT', '1798224475.345084', 'CSUPPORT/1798224475.345084', NULL, NULL, NULL, NULL, '{"full_member":true,"names":[]}', NULL, NULL, NULL, NULL, 'done', 2, NULL, 2, 1315, 46, '"Finished: Order 1044 is a blue kettle."', NULL, NULL, NULL, '2026-12-25 18:47:55.377008+00', '2026-12-25 18:47:55.534659+00', NULL);
INSERT INTO public.runs VALUES ('6875558c63c70860', 'TSANDBOX', 'server', '"support"', 'afd4928de7220348fc63266efd9eb40c', '"refund the lamp"', 'UANA', 'CSUPPORT', 'CSUPPORT', NULL, 'CSUPPORT/1798224473.200085', NULL, NULL, NULL, NULL, '{"full_member":true,"names":[]}', NULL, NULL, NULL, NULL, 'pending', 1, NULL, 1, 627, 32, NULL, NULL, NULL, NULL, '2026-12-25 18:47:53.08014+00', NULL, NULL);
INSERT INTO public.runs VALUES ('814ebffd6dc60545', 'TSANDBOX', 'server', '"support"', 'afd4928de7220348fc63266efd9eb40c', '"refund the rug"', 'UANA', 'CSUPPORT', 'CSUPPORT', NULL, 'CSUPPORT/1798224473.976215', NULL, NULL, NULL, NULL, '{"full_member":true,"names":[]}', NULL, NULL, NULL, NULL, 'pending', 1, NULL, 1, 627, 32, NULL, NULL, NULL, NULL, '2026-12-25 18:47:53.87481+00', NULL, NULL);
INSERT INTO public.runs VALUES ('f2324cff85dee471', 'TSANDBOX', 'server', '"support"', 'afd4928de7220348fc63266efd9eb40c', '"ship the order"', 'UANA', 'CSUPPORT', 'CSUPPORT', NULL, 'CSUPPORT/1798224473.375902', NULL, NULL, NULL, NULL, '{"full_member":true,"names":[]}', NULL, NULL, NULL, NULL, 'pending', 1, NULL, 1, 627, 28, NULL, NULL, NULL, NULL, '2026-12-25 18:47:53.264109+00', NULL, NULL);
INSERT INTO public.runs VALUES ('f40dc8776e665723', 'TSANDBOX', 'server', '"support"', 'afd4928de7220348fc63266efd9eb40c', '"refund the bed"', 'UANA', 'CSUPPORT', 'CSUPPORT', NULL, 'CSUPPORT/1798224474.148013', NULL, NULL, NULL, NULL, '{"full_member":true,"names":[]}', NULL, NULL, NULL, NULL, 'pending', 1, NULL, 1, 627, 32, NULL, NULL, NULL, NULL, '2026-12-25 18:47:54.029001+00', NULL, NULL);
INSERT INTO public.runs VALUES ('0df15fe383c64fdf', 'TSANDBOX', 'server', '"support"', 'afd4928de7220348fc63266efd9eb40c', '"move the order"', 'UANA', 'CSUPPORT', 'CSUPPORT', NULL, 'CSUPPORT/1798224473.559791', NULL, NULL, NULL, NULL, '{"full_member":true,"names":[]}', NULL, NULL, NULL, NULL, 'pending', 1, NULL, 1, 627, 31, NULL, NULL, NULL, NULL, '2026-12-25 18:47:53.42643+00', NULL, NULL);
INSERT INTO public.runs VALUES ('15c0637d37d04338', 'TSANDBOX', 'server', '"support"', 'afd4928de7220348fc63266efd9eb40c', '"restart pod one"', 'UANA', 'CSUPPORT', 'CSUPPORT', NULL, 'CSUPPORT/1798224474.892017', NULL, NULL, NULL, NULL, '{"full_member":true,"names":[]}', NULL, NULL, NULL, NULL, 'done', 2, NULL, 2, 1315, 46, '"Finished: did restart web one"', NULL, NULL, NULL, '2026-12-25 18:47:54.827485+00', '2026-12-25 18:47:55.222446+00', NULL);
INSERT INTO public.runs VALUES ('b0c5b5d4ca1a26f4', 'TSANDBOX', 'server', '"support"', 'afd4928de7220348fc63266efd9eb40c', '"refund the vase"', 'UANA', 'CSUPPORT', 'CSUPPORT', NULL, 'CSUPPORT/1798224474.279280', NULL, NULL, NULL, NULL, '{"full_member":true,"names":[]}', NULL, NULL, NULL, NULL, 'pending', 1, NULL, 1, 627, 32, NULL, NULL, NULL, NULL, '2026-12-25 18:47:54.214886+00', NULL, NULL);
INSERT INTO public.runs VALUES ('61203338a790a7f3', 'TSANDBOX', 'server', '"support"', 'afd4928de7220348fc63266efd9eb40c', '"refund the kettle"', 'UANA', 'CSUPPORT', 'CSUPPORT', NULL, 'CSUPPORT/1798224475.849330', NULL, NULL, NULL, NULL, '{"full_member":true,"names":[]}', NULL, NULL, NULL, NULL, 'done', 2, NULL, 2, 1319, 50, '"Finished: did refund kettle 20.0 [''UBEN'']"', NULL, NULL, NULL, '2026-12-25 18:47:55.770588+00', '2026-12-25 18:47:56.872499+00', NULL);
INSERT INTO public.runs VALUES ('07accc1255863553', 'TSANDBOX', 'server', '"support"', 'afd4928de7220348fc63266efd9eb40c', '"refund the clock"', 'UANA', 'CSUPPORT', 'CSUPPORT', NULL, NULL, NULL, NULL, NULL, NULL, '{"full_member":true,"names":[]}', NULL, NULL, NULL, NULL, 'pending', 1, NULL, 1, 627, 33, NULL, NULL, NULL, NULL, '2026-12-25 18:47:56.509007+00', NULL, NULL);
INSERT INTO public.runs VALUES ('16ea07238978e4a0', 'TSANDBOX', 'server', '"support"', 'afd4928de7220348fc63266efd9eb40c', '"refund the sofa"', 'UANA', 'CSUPPORT', 'CSUPPORT', NULL, 'CSUPPORT/1798224476.060925', NULL, NULL, NULL, NULL, '{"full_member":true,"names":[]}', NULL, NULL, NULL, NULL, 'pending', 1, NULL, 1, 627, 33, NULL, NULL, NULL, NULL, '2026-12-25 18:47:55.936581+00', NULL, NULL);
INSERT INTO public.runs VALUES ('ed281d4a389b047c', 'library', 'library', '"archivist"', 'c1c2616e0f86f15489518e6727750992', '"archive the year"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'pending', 1, NULL, 1, 226, 28, NULL, NULL, NULL, NULL, '2026-12-25 18:47:57.123771+00', NULL, NULL);
INSERT INTO public.sayso_queue_versions VALUES ('00.00.00_01_initial.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.05.00_01_drop_started_at_column.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.05.00_02_drop_started_at_column.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.05.00_03_drop_procrastinate_version_table.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.06.00_01_fix_procrastinate_fetch_job.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.07.01_01_fix_trigger_status_events_insert.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.08.01_01_add_queueing_lock_column.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.10.00_01_close_fetch_job_race_condition.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.10.00_02_add_defer_job_function.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.11.00_03_add_procrastinate_periodic_defers.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.12.00_01_add_foreign_key_index.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.14.00_01_add_locks_to_periodic_defer.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.15.02_01_fix_procrastinate_defer_periodic_job.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.16.00_01_add_finish_job_and_retry_job_functions.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.17.00_01_add_trigger_on_job_deletion.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.17.00_02_delete_finished_jobs.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.17.00_03_add_checks_to_finish_job.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.17.00_04_add_checks_to_retry_job.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.18.01_01_fix_finish_job_compat_issue.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.19.00_01_add_index_on_procrastinate_jobs.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.22.00_01_add_kwargs_to_defer_periodic_job.sql');
INSERT INTO public.sayso_queue_versions VALUES ('00.23.00_01_null_locks_excluded.sql');
INSERT INTO public.sayso_queue_versions VALUES ('01.00.00_01_remove_old_finish_job_function.sql');
INSERT INTO public.sayso_queue_versions VALUES ('01.01.01_01_job_id_bigint.sql');
INSERT INTO public.sayso_queue_versions VALUES ('02.00.03_01_add_job_priority.sql');
INSERT INTO public.sayso_queue_versions VALUES ('02.05.00_01_add_periodic_job_priority.sql');
INSERT INTO public.sayso_queue_versions VALUES ('02.06.00_01_add_cancel_states.sql');
INSERT INTO public.sayso_queue_versions VALUES ('02.08.00_01_add_additional_params_to_retry_job.sql');
INSERT INTO public.sayso_queue_versions VALUES ('02.14.01_01_add_indexes_for_fetch_job.sql');
INSERT INTO public.sayso_queue_versions VALUES ('03.00.00_01_pre_cancel_notification.sql');
INSERT INTO public.sayso_queue_versions VALUES ('03.00.00_50_post_cancel_notification.sql');
INSERT INTO public.sayso_queue_versions VALUES ('03.01.00_01_pre_add_heartbeat.sql');
INSERT INTO public.sayso_queue_versions VALUES ('03.01.00_50_post_add_heartbeat.sql');
INSERT INTO public.sayso_queue_versions VALUES ('03.02.00_01_pre_batch_defer_jobs.sql');
INSERT INTO public.sayso_queue_versions VALUES ('03.02.00_50_post_batch_defer_jobs.sql');
INSERT INTO public.sayso_queue_versions VALUES ('03.03.00_01_pre_priority_lock_fetch_job.sql');
INSERT INTO public.sayso_queue_versions VALUES ('03.04.00_01_pre_add_retry_failed_job_procedure.sql');
INSERT INTO public.sayso_queue_versions VALUES ('03.04.00_50_post_add_retry_failed_job_procedure.sql');
INSERT INTO public.sayso_version VALUES ('0001');
INSERT INTO public.setups VALUES ('TSANDBOX', '44136fa355b3678a1146ad16f7e8649e', '{}');
INSERT INTO public.setups VALUES ('TSANDBOX', 'afd4928de7220348fc63266efd9eb40c', '{"prompt":"You are a support agent.","model":{"style":"scripted","name":"scripted","base_url":"http://scripted.invalid"},"tools":[{"name":"get_order","description":"Look up an order.","parameters":{"type":"object","properties":{"order_id":{"type":"string"}},"required":["order_id"],"additionalProperties":false}},{"name":"refund","description":"Refund an order.","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"amount":{"type":"number"}},"required":["order_id","amount"],"additionalProperties":false}},{"name":"set_password","description":"Set a password, and end the user''s sessions.","parameters":{"type":"object","properties":{"user":{"type":"string"},"password":{"type":"string","writeOnly":true,"format":"password"}},"required":["user","password"],"additionalProperties":false}},{"name":"restart","description":"Restart a pod.","parameters":{"type":"object","properties":{"service":{"type":"string"},"pod":{"type":"string"}},"required":["service","pod"],"additionalProperties":false}},{"name":"change_address","description":"Ask for an order''s new address, and set it.","parameters":{"type":"object","properties":{"order_id":{"type":"string"}},"required":["order_id"],"additionalProperties":false}},{"name":"ship","description":"Ship an order.","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"carrier":{"type":"string","default":"post"}},"additionalProperties":false,"required":["order_id"]}},{"name":"question","description":"Ask the person who started this run one or more short questions, and wait for the answers. Give options where there are a few likely answers; the person can always type another. Never ask for passwords, tokens, keys or other credentials.","parameters":{"type":"object","properties":{"questions":{"type":"array","description":"Questions to ask","items":{"type":"object","properties":{"question":{"type":"string"},"header":{"type":"string"},"options":{"type":"array","items":{"type":"string"}},"multiple":{"type":"boolean"}},"required":["question"]}}},"required":["questions"],"additionalProperties":false}},{"name":"task","description":"Hand a task to another agent, and get its final reply.","parameters":{"type":"object","properties":{"agent":{"type":"string","enum":["billing"]},"prompt":{"type":"string","description":"The whole task. The agent sees nothing of this conversation."}},"required":["agent","prompt"],"additionalProperties":false}}],"max_turns":10,"max_tool_calls":null,"token_budget":null}');
INSERT INTO public.setups VALUES ('TSANDBOX', 'fa1cd32f0f44bb99e6a9b7824735f731', '{"prompt":"You settle bills.","model":{"style":"scripted","name":"scripted","base_url":"http://scripted.invalid"},"tools":[{"name":"get_order","description":"Look up an order.","parameters":{"type":"object","properties":{"order_id":{"type":"string"}},"required":["order_id"],"additionalProperties":false}},{"name":"refund","description":"Refund an order.","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"amount":{"type":"number"}},"required":["order_id","amount"],"additionalProperties":false}},{"name":"set_password","description":"Set a password, and end the user''s sessions.","parameters":{"type":"object","properties":{"user":{"type":"string"},"password":{"type":"string","writeOnly":true,"format":"password"}},"required":["user","password"],"additionalProperties":false}},{"name":"restart","description":"Restart a pod.","parameters":{"type":"object","properties":{"service":{"type":"string"},"pod":{"type":"string"}},"required":["service","pod"],"additionalProperties":false}},{"name":"change_address","description":"Ask for an order''s new address, and set it.","parameters":{"type":"object","properties":{"order_id":{"type":"string"}},"required":["order_id"],"additionalProperties":false}},{"name":"ship","description":"Ship an order.","parameters":{"type":"object","properties":{"order_id":{"type":"string"},"carrier":{"type":"string","default":"post"}},"additionalProperties":false,"required":["order_id"]}},{"name":"question","description":"Ask the person who started this run one or more short questions, and wait for the answers. Give options where there are a few likely answers; the person can always type another. Never ask for passwords, tokens, keys or other credentials.","parameters":{"type":"object","properties":{"questions":{"type":"array","description":"Questions to ask","items":{"type":"object","properties":{"question":{"type":"string"},"header":{"type":"string"},"options":{"type":"array","items":{"type":"string"}},"multiple":{"type":"boolean"}},"required":["question"]}}},"required":["questions"],"additionalProperties":false}}],"max_turns":10,"max_tool_calls":null,"token_budget":null}');
INSERT INTO public.setups VALUES ('library', 'c1c2616e0f86f15489518e6727750992', '{"prompt":"","model":{"style":"scripted","name":"scripted","base_url":"http://scripted.invalid"},"tools":[{"name":"archive","description":"Archive a year''s orders.","parameters":{"type":"object","properties":{"year":{"type":"integer"}},"required":["year"],"additionalProperties":false}},{"name":"question","description":"Ask the person who started this run one or more short questions, and wait for the answers. Give options where there are a few likely answers; the person can always type another. Never ask for passwords, tokens, keys or other credentials.","parameters":{"type":"object","properties":{"questions":{"type":"array","description":"Questions to ask","items":{"type":"object","properties":{"question":{"type":"string"},"header":{"type":"string"},"options":{"type":"array","items":{"type":"string"}},"multiple":{"type":"boolean"}},"required":["question"]}}},"required":["questions"],"additionalProperties":false}}],"max_turns":10,"max_tool_calls":null,"token_budget":null}');
INSERT INTO public.votes VALUES ('4b4c6fb59e634be6', 'UBEN', 'TSANDBOX', '["0.0","0.1"]', NULL, false, '2026-12-25 18:47:54.754431+00');
INSERT INTO public.votes VALUES ('54dec071c3059c08', 'UBEN', 'TSANDBOX', '["0.0"]', NULL, true, '2026-12-25 18:47:55.093589+00');
INSERT INTO public.votes VALUES ('7299391611f56988', 'UBEN', 'TSANDBOX', '["0.0"]', NULL, false, '2026-12-25 18:47:56.316223+00');
INSERT INTO public.votes VALUES ('a0caf03fa05c7f67', 'UBEN', 'TSANDBOX', '["0.0","0.1"]', NULL, false, '2026-12-25 18:47:56.410238+00');
SELECT pg_catalog.setval('public.outbox_id_seq', 57, true);
SELECT pg_catalog.setval('public.procrastinate_events_id_seq', 255, true);
SELECT pg_catalog.setval('public.procrastinate_jobs_id_seq', 97, true);
SELECT pg_catalog.setval('public.procrastinate_periodic_defers_id_seq', 1, false);
SELECT pg_catalog.setval('public.procrastinate_workers_id_seq', 2, true);
ALTER TABLE ONLY public.addressees
    ADD CONSTRAINT addressees_pk PRIMARY KEY (request_key, name);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pk PRIMARY KEY (workspace, seq);
ALTER TABLE ONLY public.calls
    ADD CONSTRAINT calls_in_order UNIQUE (run_id, message, "position", made_by);
ALTER TABLE ONLY public.calls
    ADD CONSTRAINT calls_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.freezes
    ADD CONSTRAINT freezes_pk PRIMARY KEY (workspace);
ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.idempotency
    ADD CONSTRAINT idempotency_pk PRIMARY KEY (key, hash);
ALTER TABLE ONLY public.install_states
    ADD CONSTRAINT install_states_pk PRIMARY KEY (hash);
ALTER TABLE ONLY public.installations
    ADD CONSTRAINT installations_pk PRIMARY KEY (workspace);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pk PRIMARY KEY (kind, key);
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_by_hash UNIQUE (hash);
ALTER TABLE ONLY public.keys
    ADD CONSTRAINT keys_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pk PRIMARY KEY (run_id, seq);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_unique UNIQUE (task_name, periodic_id, defer_timestamp);
ALTER TABLE ONLY public.procrastinate_workers
    ADD CONSTRAINT procrastinate_workers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.receipts
    ADD CONSTRAINT receipts_pk PRIMARY KEY (workspace, key);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_by_host_id UNIQUE (run_id, host_id);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_pk PRIMARY KEY (key);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pk PRIMARY KEY (id);
ALTER TABLE ONLY public.sayso_queue_versions
    ADD CONSTRAINT sayso_queue_versions_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.sayso_version
    ADD CONSTRAINT sayso_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.setups
    ADD CONSTRAINT setups_pk PRIMARY KEY (workspace, hash);
ALTER TABLE ONLY public.votes
    ADD CONSTRAINT votes_pk PRIMARY KEY (request_key, person);
CREATE INDEX addressees_by_name ON public.addressees USING btree (workspace, name, created_at, request_key);
CREATE INDEX grants_by_end ON public.grants USING btree (expires_at);
CREATE INDEX idx_procrastinate_jobs_worker_not_null ON public.procrastinate_jobs USING btree (worker_id) WHERE ((worker_id IS NOT NULL) AND (status = 'doing'::public.procrastinate_job_status));
CREATE INDEX idx_procrastinate_workers_last_heartbeat ON public.procrastinate_workers USING btree (last_heartbeat);
CREATE INDEX jobs_due ON public.jobs USING btree (kind, due);
CREATE UNIQUE INDEX keys_one_per_name ON public.keys USING btree (workspace, name) WHERE (revoked_at IS NULL);
CREATE INDEX outbox_by_run ON public.outbox USING btree (run_id);
CREATE UNIQUE INDEX outbox_one_home_each ON public.outbox USING btree (workspace, lane) WHERE (kind = 'home'::text);
CREATE INDEX outbox_unsent ON public.outbox USING btree (workspace, lane, id) WHERE (due IS NOT NULL);
CREATE INDEX procrastinate_events_job_id_fkey_v1 ON public.procrastinate_events USING btree (job_id);
CREATE INDEX procrastinate_jobs_id_lock_idx_v1 ON public.procrastinate_jobs USING btree (id, lock) WHERE (status = ANY (ARRAY['todo'::public.procrastinate_job_status, 'doing'::public.procrastinate_job_status]));
CREATE UNIQUE INDEX procrastinate_jobs_lock_idx_v1 ON public.procrastinate_jobs USING btree (lock) WHERE (status = 'doing'::public.procrastinate_job_status);
CREATE INDEX procrastinate_jobs_priority_idx_v1 ON public.procrastinate_jobs USING btree (priority DESC, id) WHERE (status = 'todo'::public.procrastinate_job_status);
CREATE INDEX procrastinate_jobs_queue_name_idx_v1 ON public.procrastinate_jobs USING btree (queue_name);
CREATE UNIQUE INDEX procrastinate_jobs_queueing_lock_idx_v1 ON public.procrastinate_jobs USING btree (queueing_lock) WHERE (status = 'todo'::public.procrastinate_job_status);
CREATE INDEX procrastinate_periodic_defers_job_id_fkey_v1 ON public.procrastinate_periodic_defers USING btree (job_id);
CREATE UNIQUE INDEX requests_one_open_per_call ON public.requests USING btree (call_id) WHERE (state = 'open'::text);
CREATE INDEX runs_by_conversation ON public.runs USING btree (workspace, conversation) WHERE ((conversation IS NOT NULL) AND (next IS NULL));
CREATE INDEX runs_by_requester ON public.runs USING btree (workspace, requester, created_at) WHERE (requester IS NOT NULL);
CREATE INDEX runs_by_top ON public.runs USING btree (top) WHERE (top IS NOT NULL);
CREATE INDEX runs_live ON public.runs USING btree (workspace, requester, created_at) WHERE ((ended_at IS NULL) AND (requester IS NOT NULL));
CREATE INDEX runs_to_remove ON public.runs USING btree (ended_at) WHERE ((ended_at IS NOT NULL) AND (removed_at IS NULL));
CREATE INDEX sayso_jobs_by_lock ON public.procrastinate_jobs USING btree (lock);
CREATE INDEX sayso_jobs_due ON public.procrastinate_jobs USING btree (queue_name, scheduled_at) WHERE (status = 'todo'::public.procrastinate_job_status);
CREATE TRIGGER procrastinate_jobs_notify_queue_job_aborted_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN (((old.abort_requested = false) AND (new.abort_requested = true) AND (new.status = 'doing'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_notify_queue_abort_job_v1();
CREATE TRIGGER procrastinate_jobs_notify_queue_job_inserted_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_notify_queue_job_inserted_v1();
CREATE TRIGGER procrastinate_trigger_abort_requested_events_v1 AFTER UPDATE OF abort_requested ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.abort_requested = true)) EXECUTE FUNCTION public.procrastinate_trigger_abort_requested_events_procedure_v1();
CREATE TRIGGER procrastinate_trigger_delete_jobs_v1 BEFORE DELETE ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_unlink_periodic_defers_v1();
CREATE TRIGGER procrastinate_trigger_scheduled_events_v1 AFTER INSERT OR UPDATE ON public.procrastinate_jobs FOR EACH ROW WHEN (((new.scheduled_at IS NOT NULL) AND (new.status = 'todo'::public.procrastinate_job_status))) EXECUTE FUNCTION public.procrastinate_trigger_function_scheduled_events_v1();
CREATE TRIGGER procrastinate_trigger_status_events_insert_v1 AFTER INSERT ON public.procrastinate_jobs FOR EACH ROW WHEN ((new.status = 'todo'::public.procrastinate_job_status)) EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_insert_v1();
CREATE TRIGGER procrastinate_trigger_status_events_update_v1 AFTER UPDATE OF status ON public.procrastinate_jobs FOR EACH ROW EXECUTE FUNCTION public.procrastinate_trigger_function_status_events_update_v1();
ALTER TABLE ONLY public.addressees
    ADD CONSTRAINT addressees_requests_fk FOREIGN KEY (request_key) REFERENCES public.requests(key);
ALTER TABLE ONLY public.calls
    ADD CONSTRAINT calls_runs_fk FOREIGN KEY (run_id) REFERENCES public.runs(id);
ALTER TABLE ONLY public.idempotency
    ADD CONSTRAINT idempotency_keys_fk FOREIGN KEY (key) REFERENCES public.keys(id);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_runs_fk FOREIGN KEY (run_id) REFERENCES public.runs(id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_runs_fk FOREIGN KEY (run_id) REFERENCES public.runs(id);
ALTER TABLE ONLY public.procrastinate_events
    ADD CONSTRAINT procrastinate_events_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.procrastinate_jobs
    ADD CONSTRAINT procrastinate_jobs_worker_id_fkey FOREIGN KEY (worker_id) REFERENCES public.procrastinate_workers(id) ON DELETE SET NULL;
ALTER TABLE ONLY public.procrastinate_periodic_defers
    ADD CONSTRAINT procrastinate_periodic_defers_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.procrastinate_jobs(id);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_calls_fk FOREIGN KEY (call_id) REFERENCES public.calls(id);
ALTER TABLE ONLY public.requests
    ADD CONSTRAINT requests_runs_fk FOREIGN KEY (run_id) REFERENCES public.runs(id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_runs_fk FOREIGN KEY (previous) REFERENCES public.runs(id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_setups_fk FOREIGN KEY (workspace, setup) REFERENCES public.setups(workspace, hash);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_top_fk FOREIGN KEY (top) REFERENCES public.runs(id);
ALTER TABLE ONLY public.votes
    ADD CONSTRAINT votes_requests_fk FOREIGN KEY (request_key) REFERENCES public.requests(key) ON DELETE CASCADE;
