// The secrets of one run: those of the environment and of `workspace.copy`, which the run only names, and its own, such
// as inputs, which have no other home and are kept encrypted.

import { readFileSync } from "node:fs";
import { secretNames } from "../../core/jobs/actions.ts";
import type { State } from "../../core/state/state.ts";
import { copiesAny } from "../../jobs/workspace/include-file.ts";
import { inputVariables } from "../../model/input-variables.ts";
import type { Job, JobResult } from "../../model/job.ts";
import { MASK, OPENING, PLACEHOLDER } from "../../model/placeholder.ts";
import type { Manifest } from "../../model/run.ts";
import { jsonEscaped } from "../../secrets/forms.ts";
import { inputSecrets, isSecretInput } from "../../secrets/inputs.ts";
import { refuse, sealedNames, unseal } from "../../secrets/placeholders.ts";
import { sealRecord } from "../../secrets/records.ts";
import { findSecrets, isSecretVariable, type Secrets } from "../../secrets/secrets.ts";
import { runPaths } from "../journal/store.ts";
import type { Site } from "./site.ts";
import { StoredRun } from "./stored.ts";
import { Vault } from "./vault.ts";

export class RunSecrets {
  /** Named by the run's records, with no value here. Their placeholders stay in its state. */
  readonly lacking = new Set<string>();
  /** Whether any record has a placeholder. */
  used = false;
  #secrets: Secrets;
  /** The names that jobs were given for the secrets in their own `env`, by value. */
  readonly #lent = new Map<string, string>();

  /** For a run that is about to be stored. */
  static async create(site: Site, manifest: Manifest): Promise<RunSecrets> {
    const secrets = await RunSecrets.of(site, manifest);
    secrets.keep(inputSecrets(manifest.workflow.inputs, manifest.inputs));
    return secrets;
  }

  static async open(site: Site, id: string): Promise<RunSecrets> {
    try {
      return await RunSecrets.of(site, JSON.parse(readFileSync(runPaths(site.store, id).manifest, "utf8")));
    } catch (error) {
      // It says what is wrong with a damaged or newer run.
      new StoredRun(site, id);
      throw error;
    }
  }

  static async of(site: Site, { id, workflow, git }: Manifest): Promise<RunSecrets> {
    const { copy } = workflow.workspace;
    const copies =
      git && site.repo && copiesAny(site.repo.root, copy) && (await import("../../jobs/workspace/secrets.ts"));
    const copied = copies && site.repo ? await copies.copiedSecrets(site.repo, copy) : {};
    const given = Object.entries(workflow.inputs).flatMap(([name, input]) =>
      isSecretInput(name, input) ? inputVariables(name) : [],
    );
    const vault = new Vault(runPaths(site.store, id).vault, site.home);
    return new RunSecrets(site.env, copied, [...secretNames(workflow), ...given], vault);
  }

  private constructor(
    private readonly env: Record<string, string>,
    private readonly copied: Record<string, string>,
    /** Those that the workflow declares, and those that can give its secret inputs. */
    readonly variables: string[],
    private readonly vault: Vault,
  ) {
    this.#secrets = this.#find();
  }

  get all(): Secrets {
    return this.#secrets;
  }

  /** The record as it is stored. */
  seal(record: unknown): string {
    const json = sealRecord(record, this.#secrets, (name) => this.lacking.has(name));
    this.used ||= json.includes(OPENING);
    return json;
  }

  sealText(text: string): string {
    return JSON.parse(this.seal(text));
  }

  /** A stored record as it was, as far as the values are here. */
  readonly unseal = (json: string): string => {
    this.used ||= json.includes(OPENING);
    return unseal(json, this.#values(), (name) => void this.lacking.add(name), jsonEscaped);
  };

  /** For text that is only read. It also hides the placeholders that could not be unsealed. */
  readonly mask = (text: string): string =>
    this.#secrets.mask(text).replace(PLACEHOLDER, (found) => (this.lacks(found) ? MASK : found));

  readonly tells = (text: string): boolean => this.#secrets.tells(text);

  lacks(json: string): string | undefined {
    return this.lacking.size > 0 ? sealedNames(json).find((name) => this.lacking.has(name)) : undefined;
  }

  /** Throws unless the value is whole, with no placeholder left in it. */
  require(value: unknown): void {
    const name = this.lacking.size > 0 ? this.lacks(JSON.stringify(value)) : undefined;
    if (name) refuse(name);
  }

  /**
   * Throws if the run's definition or inputs lack a secret. So does a declared one that steps may yet compute with,
   * unless workers have it. Any other is asked for when a job needs it.
   */
  requireFor({ manifest, ended }: State): void {
    this.require(manifest);
    const declared = this.variables.find((name) => this.lacking.has(name));
    if (declared && !manifest.options.queue && ended?.status !== "succeeded") refuse(declared);
  }

  /** Makes those of these secrets that it does not know yet the run's own. They are on disk before any record that names them. */
  keep(secrets: [name: string, value: string][]): void {
    const fresh = secrets.filter(([, value]) => this.#secrets.mask(value) !== MASK);
    if (fresh.length === 0) return;
    for (const [name, value] of fresh) {
      let free = name;
      for (let number = 2; (this.vault.values[free] ?? value) !== value; number++) free = `${name} ${number}`;
      this.vault.values[free] = value;
    }
    this.vault.save();
    this.#secrets = this.#find();
  }

  /** What a job has to hide beyond its machine's secrets: the run's own, and the credentials in the job's `env`. */
  lend({ id, env, action, secrets }: Job): Record<string, string> {
    const lent = { ...this.vault.values };
    for (const [name, value] of Object.entries({ ...env, ...(action.kind === "agent" && action.agent.env) })) {
      const secret = value && (secrets.includes(name) || isSecretVariable(name, value));
      if (!secret || this.#secrets.mask(value) === MASK) continue;
      if (!this.#lent.has(value)) this.#lent.set(value, `${name} of job ${id}`);
      lent[this.#lent.get(value) as string] = value;
    }
    return lent;
  }

  /** Keeps what was lent to a job, if its result may hold it. */
  takeBack(lent: Record<string, string>, result: JobResult): void {
    const own = Object.entries(lent).filter(([name]) => !(name in this.vault.values));
    if (own.length === 0) return;
    const secrets = findSecrets(Object.fromEntries(own), Object.keys(lent));
    const spilled = result.kind === "attempt" && result.tasks.some((task) => "result" in task && task.result.spill);
    if (spilled || sealRecord(result, secrets) !== JSON.stringify(result)) this.keep(own);
  }

  #values(): Record<string, string> {
    return { ...this.env, ...this.copied, ...this.vault.values };
  }

  #find(): Secrets {
    return findSecrets(this.#values(), [...this.variables, ...Object.keys({ ...this.copied, ...this.vault.values })]);
  }
}
