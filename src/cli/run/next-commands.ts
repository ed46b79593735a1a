export { questionsOf } from "../../views/next-commands.ts";
