import { WifiOff } from "lucide-preact";
import { useLayoutEffect } from "preact/hooks";
import { sessionEnded } from "../api/client";
import { readStanding, type Standing } from "../api/session";
import { connection, hasSnapshot } from "../state/feed";
import { useLive } from "../state/useLive";
import { openWorkspace, workspace } from "../state/workspace";
import { Empty } from "../ui/Empty";
import { SECOND } from "../ui/format";
import { Loaded, Loading } from "../ui/Loaded";
import { Dashboard } from "./Dashboard";
import { SignIn } from "./SignIn";

export function App() {
  const standing = useLive(
    "standing",
    async (known: Standing | undefined) => known ?? readStanding(),
    { staleAfter: () => false, poll: 3 * SECOND },
  );
  return (
    <Loaded live={standing}>
      {({ signed_in, sso }) =>
        signed_in && !sessionEnded.value ? <SignedIn /> : <SignIn sso={sso} ended={signed_in} />
      }
    </Loaded>
  );
}

function SignedIn() {
  useLayoutEffect(openWorkspace, []);
  if (hasSnapshot.value && workspace.value) return <Dashboard />;
  if (connection.value !== "lost") return <Loading />;
  return (
    <Empty
      icon={WifiOff}
      title="The server is not answering"
      text="This page keeps trying, and opens as soon as it does."
    />
  );
}
