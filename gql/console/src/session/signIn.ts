// The three ways in: a token, a link with a single-use code, and the return from the provider.
import { ApiError, fetchViewer, redeemCode } from "../api";
import { describeError } from "../components/states";
import { t } from "../text/translate";
import { forgetEverything, storedSession, storeSession } from "./session";

export async function signInWithToken(token: string) {
  const viewer = await fetchViewer(token);
  if (storedSession()) forgetEverything();
  storeSession({ id: crypto.getRandomValues(new Uint32Array(2)).join(), token, viewer });
}

async function signInWithCode(code: string) {
  try {
    await signInWithToken(await redeemCode(code));
  } catch (error) {
    const isUsedUp = error instanceof ApiError && error.status === 401;
    if (isUsedUp) return t("This link has been used or has expired. Sign in with a token.");
    return describeError(error);
  }
}

async function signInAfterProvider(address: string) {
  try {
    const { returnFromProvider } = await import("./provider");
    const { token, returnTo } = await returnFromProvider(address);
    await signInWithToken(token);
    location.replace(returnTo);
    const isLeavingForGraphiql = new URL(returnTo).pathname !== location.pathname;
    if (isLeavingForGraphiql) await new Promise(() => {}); // never settles, so the console is not drawn first
  } catch (error) {
    if (!storedSession()) forgetEverything(); // the provider may have given tokens that Roundlog refused
    return t("The company sign-in failed: {reason}", { reason: describeError(error) });
  }
}

export function codeInAddress() {
  return /^#code=(.+)/.exec(location.hash)?.[1];
}

/** Takes what the address brings out of the history, and signs in with it. Returns a problem to show. */
export async function signInFromAddress() {
  const address = location.href;
  const code = codeInAddress();
  const isFromProvider = new URLSearchParams(location.search).has("state");
  if (!code && !isFromProvider) return;
  history.replaceState(null, "", location.pathname);
  return code ? signInWithCode(code) : signInAfterProvider(address);
}
