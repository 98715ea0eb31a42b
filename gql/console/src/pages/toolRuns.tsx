import { Link } from "react-router";
import {
  ToolRunDetailsDocument,
  type ToolRunDetailsQuery,
  ToolRunListDocument,
  type ToolRunRowFragment,
} from "#operations";
import { ListPage } from "../components/ListPage";
import { Card } from "../components/Page";
import { RecordPage } from "../components/RecordPage";
import { type Column, Table } from "../components/Table";
import { Body, ErrorText, Marked } from "../components/texts";
import { Facts, State, Time } from "../components/values";
import { addressOf } from "../filters/address";
import { anyOf, LABELS, STATUSES, TOOLS, WIDGET, yesOrNo } from "../filters/filters";
import { isAdmin } from "../session/session";
import { formatDuration, sendersId } from "../text/format";
import { nameOf } from "../text/names";
import { t } from "../text/translate";

const FILTERS = [
  STATUSES,
  TOOLS,
  anyOf("toolkits", "Toolkit", "TOOLKITS"),
  anyOf("failureKinds", "Failure", ["REJECTED", "TIMEOUT", "NOT_SENT", "OTHER"]),
  anyOf("httpStatuses", "HTTP status", "number", Number),
  yesOrNo("retried", "Retry"),
  LABELS,
  WIDGET,
];

const COLUMNS: Column<ToolRunRowFragment>[] = [
  { title: "Time", cell: (run) => <Time value={run.startedAt} /> },
  {
    title: "Tool",
    kind: "main",
    cell: (run) => (
      <>
        {run.toolName}{" "}
        <span className="muted">
          {run.method} {run.endpoint}
        </span>
      </>
    ),
  },
  { title: "Status", cell: (run) => <State value={run.status} /> },
  { title: "Failure", cell: (run) => (run.failureKind ? nameOf(run.failureKind) : "") },
  { title: "HTTP status", kind: "number", cell: (run) => run.httpStatus },
  { title: "Retries", kind: "number", cell: (run) => run.retryCount || "" },
  { title: "Duration", kind: "number", cell: (run) => formatDuration(run.durationMs) },
];

export function ToolRunTable({ runs, currentId }: { runs: ToolRunRowFragment[]; currentId?: string }) {
  return (
    <Table rows={runs} columns={COLUMNS} link={isAdmin() ? addressOf : undefined} currentId={currentId} />
  );
}

export function ToolRunList() {
  return (
    <ListPage
      title="Tool runs"
      name="toolRuns"
      query={ToolRunListDocument}
      filters={FILTERS}
      searchHint="Search tools and endpoints"
      note={!isAdmin() && t("Only admins can open a tool run.")}
    >
      {(runs) => <ToolRunTable runs={runs} />}
    </ListPage>
  );
}

interface HttpMessage {
  headers: { name: string; value: string }[];
  body: string | null;
  truncated: boolean;
  withheld?: boolean;
}

function Exchange({ firstLine, message }: { firstLine: string; message: HttpMessage | null }) {
  if (!message) return <p className="muted">{t("None was recorded.")}</p>;
  const headers = message.headers.map(({ name, value }) => `${name}: ${value}`).join("\n");
  return (
    <>
      {firstLine.trim() && (
        <pre>
          <b>
            <Marked text={firstLine.trim()} />
          </b>
        </pre>
      )}
      {headers && (
        <pre className="muted">
          <Marked text={headers} />
        </pre>
      )}
      {message.withheld && (
        <p className="notice warning">
          {t("The body was withheld, because the masking rules could not be applied to it.")}
        </p>
      )}
      {message.truncated && (
        <p className="notice warning">{t("The body was cut, by the sender or at 1 MiB.")}</p>
      )}
      {message.body && <Body text={message.body} />}
    </>
  );
}

function ToolRun({ run }: { run: NonNullable<ToolRunDetailsQuery["record"]> }) {
  const { request, response, attempts } = run;
  return (
    <>
      <div className="card stack">
        <Facts
          facts={{
            Status: <State value={run.status} />,
            Failure: run.failureKind && nameOf(run.failureKind),
            Tool: run.toolName,
            Toolkit: run.toolkit,
            Time: <Time value={run.startedAt} />,
            Duration: formatDuration(run.durationMs),
            Round: run.round && <Link to={addressOf(run.round)}>{t("Open the round")}</Link>,
            Job: run.agentJob && <Link to={addressOf(run.agentJob)}>{run.agentJob.name}</Link>,
            Id: sendersId(run.id),
          }}
        />
        <ErrorText text={run.errorText} />
      </div>
      <div className="columns even">
        <Card title="Request">
          <Exchange firstLine={`${request?.method ?? ""} ${request?.url ?? ""}`} message={request} />
        </Card>
        <Card title="Response">
          <Exchange firstLine={response?.status ? `HTTP ${response.status}` : ""} message={response} />
        </Card>
      </div>
      {attempts && attempts.length > 1 && (
        <Card title="Attempts">
          <ToolRunTable runs={attempts} currentId={run.id} />
        </Card>
      )}
    </>
  );
}

export function ToolRunPage() {
  return (
    <RecordPage
      title="Tool run"
      parent={{ title: "Tool runs", to: "/tool-runs" }}
      query={ToolRunDetailsDocument}
      adminsOnly
    >
      {(run) => <ToolRun run={run} />}
    </RecordPage>
  );
}
