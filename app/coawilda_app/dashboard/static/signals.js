// What each of the model's signals looks at. A signal that a user wrote keeps its own name.

const NAMES = new Map([
  ["recency", "Freshness and recent interest"],
  ["topic-factor", "Match with the user's taste"],
  ["covisits", "What the same people choose"],
  ["transitions", "What people choose next"],
  ["text", "Words in common"],
  ["categories", "Categories in common"],
  ["repeats", "Habits of choosing again"],
  ["exposure", "Clicks when it was shown"],
  ["context", "Country, device and the like"],
  ["topics", "Topics in common"],
  ["trending", "Recent interest"],
  ["exploration", "Chance, to try items out"],
]);

export const signalName = (name) => NAMES.get(name) ?? name;
