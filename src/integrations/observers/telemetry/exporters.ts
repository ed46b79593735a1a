// The standard OTEL_ variables. The exporters read those for headers and compression themselves.
import { readFileSync } from "node:fs";
import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import type { ExportResult } from "@opentelemetry/core";
import { OTLPMetricExporter as JsonMetrics } from "@opentelemetry/exporter-metrics-otlp-http";
import { OTLPMetricExporter as ProtobufMetrics } from "@opentelemetry/exporter-metrics-otlp-proto";
import { OTLPTraceExporter as JsonTraces } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufTraces } from "@opentelemetry/exporter-trace-otlp-proto";
import type { PushMetricExporter } from "@opentelemetry/sdk-metrics";
import { type Sampler, type SpanExporter, TraceIdRatioBasedSampler } from "@opentelemetry/sdk-trace";
import { errorCode } from "../../../system/process/files.ts";

type Env = Record<string, string>;
type Signal = "traces" | "metrics";

/** The standard's ten seconds would be spent at every exit while a collector is down. */
const DEFAULT_TIMEOUT_MS = 2000;

interface Connection {
  url: string;
  timeoutMillis: number;
  httpAgentOptions(protocol: string): HttpAgent;
}

export interface Exporters {
  traces?: SpanExporter;
  metrics?: PushMetricExporter;
  /** How long one export may take, with its retries. */
  timeout: number;
}

/** `stop` cuts their connections. */
export function exportersFor(env: Env, stop: AbortSignal, complain: (problem: string) => void): Exporters {
  const timeoutOf = (signal: Signal): number => positive(setting(env, signal, "TIMEOUT")) ?? DEFAULT_TIMEOUT_MS;
  const make = <Exporter extends { export(items: never, done: (result: ExportResult) => void): void }>(
    signal: Signal,
    byProtocol: Record<string, new (options: Connection) => Exporter>,
  ): Exporter | undefined => {
    const url = endpointOf(env, signal);
    if (url === undefined) return undefined;
    const protocol = setting(env, signal, "PROTOCOL") ?? "http/protobuf";
    const Chosen = Object.hasOwn(byProtocol, protocol) ? byProtocol[protocol] : undefined;
    if (!Chosen) return void complain(`crew speaks http/protobuf and http/json, not the OTLP protocol "${protocol}"`);
    // The exporter would fall back to localhost.
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
      return void complain(`the OTLP endpoint for ${signal} is not an http or https URL`);
    const timeoutMillis = timeoutOf(signal);
    const exporter = new Chosen({
      url,
      timeoutMillis,
      // The exporter's own timeout starts only once it is connected, and an answer that trickles never meets it.
      httpAgentOptions(scheme) {
        const options = { keepAlive: true, timeout: timeoutMillis, signal: stop };
        return scheme === "http:"
          ? new HttpAgent(options)
          : new HttpsAgent({ ...options, ...certificates(env, signal) });
      },
    });
    // The SDK reports failures only to a global handler, which belongs to whatever program embeds crew.
    const send = exporter.export.bind(exporter);
    exporter.export = (items, done) =>
      send(items, (result) => {
        if (result.error) complain(`${signal} were not exported: ${errorCode(result.error) ?? result.error.message}`);
        done(result);
      });
    return exporter;
  };
  return {
    traces: make<SpanExporter>("traces", { "http/protobuf": ProtobufTraces, "http/json": JsonTraces }),
    metrics: make<PushMetricExporter>("metrics", { "http/protobuf": ProtobufMetrics, "http/json": JsonMetrics }),
    timeout: Math.max(timeoutOf("traces"), timeoutOf("metrics")),
  };
}

/** Sampling depends only on the trace id, so a run is sampled whole or not at all, whichever process drives it. */
export function samplerFor({ OTEL_TRACES_SAMPLER: name = "", OTEL_TRACES_SAMPLER_ARG: share = "" }: Env): Sampler {
  const ratio = name.endsWith("traceidratio") ? Number.parseFloat(share) : name.endsWith("always_off") ? 0 : 1;
  return new TraceIdRatioBasedSampler(Number.isNaN(ratio) ? 1 : ratio);
}

export function positive(text: string | undefined): number | undefined {
  return Number(text) > 0 ? Math.min(Number(text), 2 ** 29) : undefined;
}

function certificates(env: Env, signal: Signal): Record<"ca" | "cert" | "key", Buffer | undefined> {
  const read = (name: string): Buffer | undefined => {
    const file = setting(env, signal, name);
    return file === undefined ? undefined : readFileSync(file);
  };
  return { ca: read("CERTIFICATE"), cert: read("CLIENT_CERTIFICATE"), key: read("CLIENT_KEY") };
}

function endpointOf(env: Env, signal: Signal): string | undefined {
  const name = signal.toUpperCase();
  const chosen = (env[`OTEL_${name}_EXPORTER`] || "otlp").split(",");
  if (!chosen.some((each) => each.trim() === "otlp")) return undefined;
  const base = env.OTEL_EXPORTER_OTLP_ENDPOINT?.trim();
  return env[`OTEL_EXPORTER_OTLP_${name}_ENDPOINT`] || (base ? `${base.replace(/\/$/, "")}/v1/${signal}` : undefined);
}

function setting(env: Env, signal: Signal, name: string): string | undefined {
  return env[`OTEL_EXPORTER_OTLP_${signal.toUpperCase()}_${name}`] || env[`OTEL_EXPORTER_OTLP_${name}`] || undefined;
}
