// Uses the screens' operations as a single-page app would, and prints what it saw.
// The argument names the scenario.
import { readFileSync } from "node:fs";
import { ApolloClient, HttpLink, InMemoryCache, gql } from "@apollo/client";
import { relayStylePagination } from "@apollo/client/utilities";
import { filter, firstValueFrom, timeout } from "rxjs";

const screen = (name) =>
  gql(readFileSync(new URL(`../../examples/screens/${name}.graphql`, import.meta.url), "utf8"));

let requests = 0;
const client = new ApolloClient({
  link: new HttpLink({
    uri: process.env.GRAPHQL_URL,
    headers: { authorization: `Bearer ${process.env.TOKEN}` },
    fetch: (...request) => (requests++, fetch(...request)),
  }),
  cache: new InMemoryCache({
    typePolicies: { Query: { fields: { feedbacks: relayStylePagination(["filter"]) } } },
  }),
});

const ask = async (name, variables, options) => client.query({ query: screen(name), variables, ...options });
const dislikes = { filter: { rating: "DOWN" }, first: 20 };
const firstDislike = async () => (await ask("feedback-list", dislikes)).data.feedbacks.edges[0].node;

// Mounts the list of dislikes. `shown` waits until what is on screen passes the check.
function mountList() {
  const list = client.watchQuery({ query: screen("feedback-list"), variables: dislikes });
  list.subscribe(() => {});
  const shown = async (check = () => true) => {
    const passes = filter(({ data, loading }) => !loading && check(data.feedbacks));
    return (await firstValueFrom(list.pipe(passes, timeout(60_000)))).data.feedbacks;
  };
  return { list, shown };
}

const scenarios = {
  async paging() {
    const { list, shown } = mountList();
    let page = await shown();
    while (page.pageInfo.hasNextPage) {
      const before = page.edges.length;
      await list.fetchMore({ variables: { after: page.pageInfo.endCursor, withMenus: false } });
      page = await shown(({ edges }) => edges.length > before);
    }
    return { ids: page.edges.map(({ node }) => node.id), totalCount: page.totalCount };
  },

  async drillDown() {
    const { feedback } = (await ask("feedback-details", { id: (await firstDislike()).id })).data;
    const { aiAction } = (await ask("ai-action-details", { id: feedback.aiAction.id, admin: true })).data;
    const { round } = (await ask("round-details", { id: aiAction.round.id })).data;
    return { feedback, aiAction, round };
  },

  async partialData() {
    const variables = { id: (await firstDislike()).aiAction.id, admin: true };
    const { data, error } = await ask("ai-action-details", variables, { errorPolicy: "all" });
    return { data, errors: error?.errors };
  },

  async triage() {
    const { shown } = mountList();
    const before = (await shown()).edges[0].node;
    const input = { state: "RESOLVED", notes: "Mended.", expectedVersion: before.triageVersion };
    await client.mutate({ mutation: screen("triage-one"), variables: { id: before.id, input } });
    const after = (await shown(({ edges }) => edges[0].node.triageState === "RESOLVED")).edges[0].node;
    return { before, after };
  },
};

console.log(JSON.stringify({ ...(await scenarios[process.argv[2]]()), requests }));
client.stop();
