// Monaco, GraphiQL's editor, writes inline styles, which the content security policy forbids. This lets those
// through that the page's own scripts make, and none that arrive as markup. It must run before Monaco loads.
import "graphiql/setup-workers/vite";

// A <style> element needs the nonce of the page, and Monaco has no setting for one.
const nonce = document.querySelector<HTMLMetaElement>("meta[property=csp-nonce]")?.nonce ?? "";
const createElement = document.createElement.bind(document);
document.createElement = (name: string, options?: ElementCreationOptions) => {
  const element = createElement(name, options);
  if (element instanceof HTMLStyleElement) element.nonce = nonce;
  return element;
};

// No nonce can allow a `style` attribute, but a script may set `element.style`. So Monaco's lines carry their
// styles under a name that cannot be guessed, and get them before the browser paints.
const PENDING_STYLE = `data-style-${crypto.getRandomValues(new Uint32Array(2)).join("-")}`;

/** Only within tags: the text of a line may hold `style="` too, but its angle brackets are escaped. */
function renameStyles(html: string) {
  return html.replace(/<[^>]+>/g, (tag) => tag.replace(' style="', ` ${PENDING_STYLE}="`));
}

function applyStyles() {
  for (const element of document.querySelectorAll<HTMLElement>(`[${PENDING_STYLE}]`)) {
    // Monaco may have moved the line since it wrote it, so what is set already comes last.
    element.style.cssText = `${element.getAttribute(PENDING_STYLE)};${element.style.cssText}`;
    element.removeAttribute(PENDING_STYLE);
  }
}

globalThis.MonacoEnvironment = {
  ...globalThis.MonacoEnvironment,
  createTrustedTypesPolicy: (name, rules) => ({ name, ...rules, createHTML: renameStyles }),
};
new MutationObserver(applyStyles).observe(document.body, { childList: true, subtree: true });
