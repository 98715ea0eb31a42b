import { Link } from "react-router";
import {
  ConversationDetailsDocument,
  RoundDetailsDocument,
  type RoundDetailsQuery,
  RoundListDocument,
  type RoundListQuery,
} from "#operations";
import { EVERY_ORDER, ListPage } from "../../components/ListPage";
import { Card, type Place } from "../../components/Page";
import { Pager } from "../../components/Pager";
import { RecordPage } from "../../components/RecordPage";
import { type Column, Table } from "../../components/Table";
import { Cost, Facts, Labels, State, Time } from "../../components/values";
import { addressOf } from "../../filters/address";
import { anyOf, LABELS, MIN_DURATION, MODELS, oneOf, RATING, WIDGET, yesOrNo } from "../../filters/filters";
import { isAdmin } from "../../session/session";
import { describeTokens, formatCount, formatDuration, sendersId } from "../../text/format";
import { t } from "../../text/translate";
import { ACTION_TABS } from "../calls";
import { Chat } from "./Chat";
import { attemptSteps, Timeline, toolStep } from "./Timeline";

type Row = RoundListQuery["list"]["nodes"][number];

const ROUNDS: Place = { title: "Rounds", to: "/rounds" };

const FILTERS = [
  anyOf("statuses", "Status", ["SUCCEEDED", "FAILED", "CANCELLED", "RUNNING"]),
  MODELS,
  RATING,
  yesOrNo("retried", "Retried"),
  yesOrNo("fellBack", "Fallback"),
  LABELS,
  WIDGET,
  MIN_DURATION,
  oneOf("minCostUsd", "Dearer than ($)", "number"),
];
const VISITOR = oneOf("visitorId", "Visitor", "text");

function Attempts({ round }: { round: Row }) {
  const count = formatCount(round.attemptCount);
  if (round.attemptCount === round.callCount) return count;
  return (
    <span className="badge warning" title={t("With a retry or a fallback")}>
      {count}
    </span>
  );
}

const COLUMNS: Column<Row>[] = [
  { title: "Time", cell: (round) => <Time value={round.startedAt} /> },
  { title: "Round", kind: "main", cell: (round) => round.visitorMessage || sendersId(round.id) },
  { title: "Models", kind: "minor", cell: (round) => round.models.join(", ") },
  { title: "Status", cell: (round) => <State value={round.status} /> },
  { title: "Attempts", kind: "number", cell: (round) => <Attempts round={round} /> },
  {
    title: "Tokens",
    kind: "number",
    cell: ({ usage }) => formatCount(usage.inputTokens + usage.outputTokens),
  },
  { title: "Duration", kind: "number", cell: (round) => formatDuration(round.durationMs) },
  { title: "Cost", kind: "number", cell: (round) => <Cost usage={round.usage} /> },
];

export function RoundList() {
  const admin = isAdmin();
  return (
    <ListPage
      title="AI actions"
      tabs={ACTION_TABS}
      name="rounds"
      query={RoundListDocument}
      filters={admin ? [...FILTERS, VISITOR] : FILTERS}
      searchHint={admin ? "Search messages and answers" : undefined}
      orders={EVERY_ORDER}
      note={!admin && t("Only admins can read and open rounds.")}
    >
      {(rounds) => <Table rows={rounds} columns={COLUMNS} link={admin ? addressOf : undefined} />}
    </ListPage>
  );
}

function Round({ round }: { round: NonNullable<RoundDetailsQuery["record"]> }) {
  const { conversation, visitorId } = round;
  const steps = [...(round.calls ?? []).flatMap(attemptSteps), ...(round.toolRuns ?? []).map(toolStep)];
  const firstTurns = conversation?.rounds.nodes ?? [];
  const turns = firstTurns.some(({ id }) => id === round.id) ? firstTurns : [round];
  const linkToAllRounds = conversation && conversation.roundCount > 1 && (
    <Link to={addressOf(conversation)}>{t("All {count} rounds", { count: conversation.roundCount })}</Link>
  );
  return (
    <>
      <div className="card stack">
        <Facts
          facts={{
            Status: <State value={round.status} />,
            Time: <Time value={round.startedAt} />,
            Duration: formatDuration(round.durationMs),
            Cost: <Cost usage={round.usage} />,
            Tokens: describeTokens(round.usage),
            Widget: round.widgetId,
            Visitor: visitorId && (
              <Link to={`/rounds?${new URLSearchParams({ visitorId })}`}>{visitorId}</Link>
            ),
            Id: sendersId(round.id),
          }}
        />
        <Labels labels={round.labels} list="/rounds" />
      </div>
      <div className="columns">
        <Card title="Timeline">
          <Timeline steps={steps} />
        </Card>
        <Card title="Conversation" aside={linkToAllRounds}>
          <Chat turns={turns} currentId={round.id} />
        </Card>
      </div>
    </>
  );
}

export function RoundPage() {
  return (
    <RecordPage title="Round" parent={ROUNDS} query={RoundDetailsDocument} adminsOnly>
      {(round) => <Round round={round} />}
    </RecordPage>
  );
}

export function ConversationPage() {
  return (
    <RecordPage title="Conversation" parent={ROUNDS} query={ConversationDetailsDocument} adminsOnly>
      {(conversation) => (
        <div className="card stack reading">
          <Facts
            facts={{
              Time: <Time value={conversation.startedAt} />,
              Rounds: formatCount(conversation.roundCount),
              Cost: <Cost usage={conversation.usage} />,
              Id: sendersId(conversation.id),
            }}
          />
          <hr />
          <Chat turns={conversation.rounds.nodes} />
          <Pager pageInfo={conversation.rounds.pageInfo} />
        </div>
      )}
    </RecordPage>
  );
}
