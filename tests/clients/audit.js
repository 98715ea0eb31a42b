// Prints the results of graphql-http's audits of the GraphQL over HTTP specification.
import { auditServer } from "graphql-http";

const results = await auditServer({
  url: process.env.GRAPHQL_URL,
  fetchFn: (url, options = {}) =>
    fetch(url, { ...options, headers: { ...options.headers, authorization: `Bearer ${process.env.TOKEN}` } }),
});
console.log(JSON.stringify(results.map(({ name, status, reason }) => ({ name, status, reason }))));
