export { sealRecord as conceal } from "../../secrets/records.ts";
