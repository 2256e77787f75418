import { CircleAlert, KeyRound } from "lucide-preact";
import { signIn } from "../api/session";
import { addressOf, changed, route } from "../state/route";
import { Button } from "../ui/Button";
import { ShellCommand } from "../ui/Empty";
import { useSubmission } from "../ui/Form";
import { TypedField } from "../ui/fields";
import { Notice, RefusalNotice } from "../ui/Notice";
import { Logo } from "./Logo";

const FAILURES: Record<string, string> = {
  link: "That link has been used, or has expired.",
  sso: "Single sign-on did not let you in.",
};

export function SignIn({ sso, ended }: { sso: boolean; ended: boolean }) {
  const landing = addressOf(changed({ sign_in_error: undefined }));
  const { busy, refusal, handlers } = useSubmission(({ token = "" }) =>
    signIn(token.trim(), landing),
  );
  const failure = ended ? "Your session has ended." : FAILURES[route.value.sign_in_error ?? ""];
  return (
    <main class="sign-in">
      <div class="card stack">
        <Logo />
        <h1>Sign in to Taskloom</h1>
        {failure && (
          <Notice tone="amber" icon={CircleAlert} role="alert">
            {failure}
          </Notice>
        )}
        <div class="field">
          <span>Get a one-time link from a terminal</span>
          <ShellCommand>taskloom open</ShellCommand>
        </div>
        {sso && (
          <a class="button" href={`/auth/sso?${new URLSearchParams({ next: landing })}`}>
            <KeyRound />
            Continue with single sign-on
          </a>
        )}
        <form class="stack" {...handlers}>
          <TypedField
            type="password"
            label="Or paste a token"
            name="token"
            placeholder="tl.…"
            required
          />
          {refusal && <RefusalNotice refusal={refusal} />}
          <Button type="submit" look="primary" disabled={busy}>
            Sign in
          </Button>
        </form>
      </div>
    </main>
  );
}
