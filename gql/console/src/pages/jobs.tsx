import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import {
  type ApprovalFragment,
  ApprovalListDocument,
  type ApprovalListQuery,
  JobDetailsDocument,
  type JobDetailsQuery,
  type JobEventsFragment,
  JobListDocument,
  type JobListQuery,
  type JobStepsFragment,
  MoreJobApprovalsDocument,
  MoreJobCallsDocument,
  MoreJobEventsDocument,
  MoreJobStepsDocument,
  MoreJobToolRunsDocument,
  type TypedDocumentString,
} from "#operations";
import { ask } from "../api";
import { ListPage, type Rows } from "../components/ListPage";
import { Card, type Place } from "../components/Page";
import { RecordPage } from "../components/RecordPage";
import { Problem } from "../components/states";
import { type Column, Table } from "../components/Table";
import { Body, ErrorText, Marked } from "../components/texts";
import { Cost, Facts, Labels, State, Time } from "../components/values";
import { addressOf } from "../filters/address";
import { anyOf, LABELS, oneOf, yesOrNo } from "../filters/filters";
import { formatDuration, sendersId } from "../text/format";
import { nameOf } from "../text/names";
import { type Text, t } from "../text/translate";
import { CALL_COLUMNS } from "./calls";
import { ToolRunTable } from "./toolRuns";

const TABS: Place[] = [
  { title: "Jobs", to: "/jobs" },
  { title: "Approvals", to: "/approvals?statuses=PENDING" },
];

const JOB_FILTERS = [
  anyOf("statuses", "Status", ["QUEUED", "RUNNING", "WAITING", "SUCCEEDED", "FAILED", "CANCELLED"]),
  anyOf("names", "Job", "JOB_NAMES"),
  anyOf("triggers", "Trigger", ["WEBHOOK", "SCHEDULE", "MANUAL"]),
  oneOf("owner", "Owner", "JOB_OWNERS"),
  yesOrNo("awaitingApproval", "Awaits approval"),
  LABELS,
];

const JOB_COLUMNS: Column<JobListQuery["list"]["nodes"][number]>[] = [
  { title: "Time", cell: (job) => <Time value={job.createdAt} /> },
  { title: "Job", kind: "main", cell: (job) => job.name },
  { title: "Status", cell: (job) => <State value={job.status} /> },
  { title: "Waits for", cell: (job) => job.waitingOn ?? "" },
  { title: "Owner", cell: (job) => job.owner },
  { title: "Trigger", kind: "minor", cell: (job) => nameOf(job.trigger) },
  { title: "Cost", kind: "number", cell: (job) => <Cost usage={job.usage} /> },
];

export function JobList() {
  return (
    <ListPage title="Agent jobs" tabs={TABS} name="agentJobs" query={JobListDocument} filters={JOB_FILTERS}>
      {(jobs) => <Table rows={jobs} columns={JOB_COLUMNS} link={addressOf} />}
    </ListPage>
  );
}

function formatTimeBetween(start: string, end: string | number | null) {
  return end ? formatDuration(new Date(end).getTime() - Date.parse(start)) : null;
}

function formatWait({ status, requestedAt, decidedAt }: ApprovalFragment) {
  return formatTimeBetween(requestedAt, status === "PENDING" ? Date.now() : decidedAt);
}

const APPROVAL_FILTERS = [
  anyOf("statuses", "Status", ["PENDING", "APPROVED", "REJECTED", "EXPIRED"]),
  oneOf("approver", "Approver", "text"),
];

const APPROVAL_COLUMNS: Column<ApprovalFragment>[] = [
  { title: "Time", cell: (approval) => <Time value={approval.requestedAt} /> },
  { title: "Approval", kind: "main", cell: (approval) => approval.summary || sendersId(approval.id) },
  { title: "Status", cell: (approval) => <State value={approval.status} /> },
  { title: "Approver", cell: (approval) => approval.approver },
  { title: "Waited", kind: "number", cell: formatWait },
];

const QUEUE_COLUMNS: Column<ApprovalListQuery["list"]["nodes"][number]>[] = [
  ...APPROVAL_COLUMNS,
  { title: "Job", kind: "minor", cell: (approval) => approval.job?.name },
];

export function ApprovalList() {
  return (
    <ListPage
      title="Agent jobs"
      tabs={TABS}
      name="approvals"
      query={ApprovalListDocument}
      filters={APPROVAL_FILTERS}
      orders={["OLDEST", "NEWEST"]}
    >
      {(approvals) => (
        <Table
          rows={approvals}
          columns={QUEUE_COLUMNS}
          link={({ job }) => (job ? addressOf(job) : undefined)}
        />
      )}
    </ListPage>
  );
}

const STEP_COLUMNS: Column<JobStepsFragment["nodes"][number]>[] = [
  { title: "Time", cell: (step) => <Time value={step.startedAt} /> },
  {
    title: "Step",
    kind: "main",
    cell: (step) => (
      <>
        {step.name}
        <p className="muted prose">
          <Marked text={step.summary ?? ""} />
        </p>
      </>
    ),
  },
  { title: "Status", cell: (step) => <State value={step.status} /> },
  { title: "Duration", kind: "number", cell: (step) => formatTimeBetween(step.startedAt, step.endedAt) },
];

const EVENT_COLUMNS: Column<JobEventsFragment["nodes"][number]>[] = [
  { title: "Time", cell: (event) => <Time value={event.occurredAt} /> },
  {
    title: "Event",
    kind: "main",
    cell: ({ name, data }) =>
      data ? (
        <details>
          <summary>{name}</summary>
          <Body text={data} />
        </details>
      ) : (
        name
      ),
  },
];

interface PartProps<Row> {
  title: Text;
  jobId: string;
  first: Rows<Row>;
  more: TypedDocumentString<{ agentJob: { list: Rows<Row> } | null }, { id: string; after: string | null }>;
  children: (rows: Row[]) => ReactNode;
}

/** One of a job's lists. Its first page comes with the job, and the others on demand. */
function Part<Row>({ title, jobId, first, more, children }: PartProps<Row>) {
  const [pages, setPages] = useState([first]);
  if (pages[0] !== first) setPages([first]); // the job was reloaded
  const { pageInfo } = pages.at(-1) ?? first;
  const loading = useMutation({
    mutationFn: () => ask(more, { id: jobId, after: pageInfo.endCursor }),
    onSuccess: ({ agentJob }) => agentJob && setPages([...pages, agentJob.list]),
  });
  if (!first.nodes.length) return null;
  return (
    <Card title={title}>
      {children(pages.flatMap(({ nodes }) => nodes))}
      <Problem error={loading.error} />
      {pageInfo.hasNextPage && (
        <button type="button" disabled={loading.isPending} onClick={() => loading.mutate()}>
          {t("Show more")}
        </button>
      )}
    </Card>
  );
}

function Job({ job }: { job: NonNullable<JobDetailsQuery["record"]> }) {
  return (
    <>
      <div className="card stack">
        <Facts
          facts={{
            Job: job.name,
            Status: <State value={job.status} />,
            "Waits for": job.waitingOn,
            Owner: job.owner,
            Trigger: nameOf(job.trigger),
            Time: <Time value={job.createdAt} />,
            Duration: formatTimeBetween(job.createdAt, job.endedAt),
            Cost: <Cost usage={job.usage} />,
            Id: sendersId(job.id),
          }}
        />
        <Labels labels={job.labels} list="/jobs" />
        <ErrorText text={job.errorText} />
      </div>
      <Part title="Steps" jobId={job.id} first={job.steps} more={MoreJobStepsDocument}>
        {(steps) => <Table rows={steps} columns={STEP_COLUMNS} />}
      </Part>
      <Part title="Approvals" jobId={job.id} first={job.approvals} more={MoreJobApprovalsDocument}>
        {(approvals) => <Table rows={approvals} columns={APPROVAL_COLUMNS} />}
      </Part>
      <Part title="Calls" jobId={job.id} first={job.aiActions} more={MoreJobCallsDocument}>
        {(calls) => <Table rows={calls} columns={CALL_COLUMNS} link={addressOf} />}
      </Part>
      <Part title="Tool runs" jobId={job.id} first={job.toolRuns} more={MoreJobToolRunsDocument}>
        {(runs) => <ToolRunTable runs={runs} />}
      </Part>
      <Part title="Events" jobId={job.id} first={job.events} more={MoreJobEventsDocument}>
        {(events) => <Table rows={events} columns={EVENT_COLUMNS} />}
      </Part>
      {job.endedAt && <p className="muted">{t("A finished job keeps its events for 7 days.")}</p>}
    </>
  );
}

export function JobPage() {
  return (
    <RecordPage title="Job" parent={{ title: "Agent jobs", to: "/jobs" }} query={JobDetailsDocument}>
      {(job) => <Job job={job} />}
    </RecordPage>
  );
}
