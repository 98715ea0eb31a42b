// The page at /graphql.
import "./editorStyles";
import { createTransport } from "@graphiql/toolkit";
import { GraphiQL } from "graphiql";
import { send } from "./api";
import { endSession, type Session, storedSession } from "./session/session";
import { start } from "./start";
import { nameOf } from "./text/names";
import { t } from "./text/translate";
import "graphiql/style.css";
import "./styles/graphiql.css";

const questions = import.meta.glob<string>("../../../examples/questions/*.graphql", {
  query: "?raw",
  import: "default",
  eager: true,
});

const transport = createTransport({
  url: "graphql",
  fetch: (url, init) => send(String(url), init),
  supportedMethods: ["POST"],
  enableIncrementalDelivery: false,
});

/** GraphiQL saves with a delay, which must not bring typed queries back after a sign-out. */
function storageOf(session: Session) {
  return {
    length: 0,
    getItem: (key: string) => localStorage.getItem(key),
    removeItem: (key: string) => localStorage.removeItem(key),
    setItem(key: string, value: string) {
      if (storedSession()?.id === session.id) localStorage.setItem(key, value);
    },
    clear() {
      for (const key of Object.keys(localStorage)) {
        if (key.startsWith("graphiql:")) localStorage.removeItem(key);
      }
    },
  };
}

start((session) => (
  <GraphiQL
    transport={transport}
    storage={storageOf(session)}
    defaultTabs={Object.values(questions).map((query) => ({ query }))}
    defaultEditorToolsVisibility={false}
    brand={
      <div className="graphiql-logo">
        <a href="./">{t("Console")}</a>
        <span>
          {session.viewer.account}, {nameOf(session.viewer.role)}
        </span>
        <button type="button" onClick={() => endSession("signed out")}>
          {t("Sign out")}
        </button>
      </div>
    }
  />
));
