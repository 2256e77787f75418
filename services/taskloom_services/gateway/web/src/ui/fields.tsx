interface FieldProps {
  label: string;
  name: string;
  initial?: string;
  placeholder?: string;
  required?: boolean;
}

export interface Choice {
  value: string;
  label: string;
}

export function TextField({ label, initial, ...rest }: FieldProps) {
  return (
    <label class="field">
      <span>{label}</span>
      <input class="input" dir="auto" autocomplete="off" defaultValue={initial} {...rest} />
    </label>
  );
}

export function TypedField({
  label,
  initial,
  ...rest
}: FieldProps & { type: "datetime-local" | "number" | "password" }) {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        class="input"
        step={rest.type === "number" ? "any" : undefined}
        defaultValue={initial}
        {...rest}
      />
    </label>
  );
}

export function TextArea({ label, initial, ...rest }: FieldProps) {
  return (
    <label class="field">
      <span>{label}</span>
      <textarea class="input" dir="auto" defaultValue={initial} {...rest} />
    </label>
  );
}

export function SelectField({ label, name, initial, choices }: FieldProps & { choices: Choice[] }) {
  return (
    <label class="field">
      <span>{label}</span>
      <select class="input" name={name}>
        {choices.map((choice) => (
          <option key={choice.value} value={choice.value} selected={choice.value === initial}>
            {choice.label}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Checkbox({
  label,
  name,
  initial,
}: {
  label: string;
  name: string;
  initial: boolean;
}) {
  return (
    <label class="row">
      <input type="checkbox" name={name} defaultChecked={initial} />
      {label}
    </label>
  );
}
