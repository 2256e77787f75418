import { Plus } from "lucide-preact";
import { Button, type Look } from "../ui/Button";
import { canSend } from "./legality";
import { type Noun, startNew } from "./TaskDialog";

export function NewTaskButton({ noun = "task", look = "primary" }: { noun?: Noun; look?: Look }) {
  if (!canSend("task.create")) return null;
  return (
    <Button look={look} icon={Plus} onClick={() => startNew(noun)}>
      New {noun}
    </Button>
  );
}
