// The token comes from the link's fragment or the form. It stays in this tab, out of the address and of
// GraphiQL's own storage.
const KEY = "roundlog.token";
const element = (id) => document.getElementById(id);

// GraphiQL's dialogs add inline styles to stop the page from scrolling. The content security policy forbids
// those, and this page does not scroll, so they are left out.
const appendToHead = document.head.appendChild.bind(document.head);
document.head.appendChild = (node) => (node instanceof HTMLStyleElement ? node : appendToHead(node));

async function send(token, params, headers = {}) {
  const response = await fetch(location.pathname, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${token}`, ...headers },
    body: JSON.stringify(params),
  });
  return response.json();
}

function signOut(problem = "") {
  sessionStorage.removeItem(KEY);
  element("problem").textContent = problem;
  element("sign-in").hidden = false;
}

async function signIn(token) {
  const answer = await send(token, { query: "{ viewer { account role } }" }).catch(() => null);
  if (!answer?.data) {
    return signOut(answer?.errors[0].message ?? "The token could not be sent.");
  }
  sessionStorage.setItem(KEY, token);
  element("sign-in").hidden = true;
  const { account, role } = answer.data.viewer;
  const tabs = await (await fetch("graphiql/tabs.json")).json();
  const h = React.createElement;
  const leave = () => (signOut(), location.reload());
  ReactDOM.createRoot(element("graphiql")).render(
    h(
      GraphiQL,
      {
        fetcher: (params, options) => send(token, params, options?.headers),
        defaultTabs: tabs,
        defaultEditorToolsVisibility: false,
      },
      h(GraphiQL.Logo, null, `${account}, ${role.toLowerCase()} `, h("button", { onClick: leave }, "Sign out")),
    ),
  );
}

element("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(element("token").value.trim());
});
addEventListener("hashchange", () => location.reload());

const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? sessionStorage.getItem(KEY);
history.replaceState(null, "", location.pathname);
token ? signIn(token) : signOut();
