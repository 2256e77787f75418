export type Tone = "grey" | "red" | "amber" | "green" | "blue" | "violet" | "teal";
