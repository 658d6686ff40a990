// The shapes of what the server sends.

/** @typedef {{ error?: { kind: string, message: string, code?: string }, hint?: string }} Failure */

/**
 * What every tool answers with.
 * @typedef {Failure & { truncated?: boolean, limitReason?: string, notices?: string[], elapsedMs?: number }} Answer
 */

/**
 * `rowsText` is the rows as the server wrote them, since parsing them would reorder and reformat.
 * @typedef {Answer & { columns?: { name: string, type: string | null }[], rowCount?: number, affectedRows?: number,
 *     nextCursor?: string, driver?: string, rowsText?: string, csv?: string }} Result
 */

/** @typedef {Answer & { class?: string, reason?: string, writes?: string, lacksWhere?: boolean }} Verdict */

/**
 * @typedef {{ name: string, id: string, driver: string, host: string | null, port: number | null,
 *     database: string | null, user: string | null, source: string | null, missing: string[],
 *     writes: string }} Connection
 */

/**
 * @typedef {Answer & { version?: string, latencyMs?: number, tls?: string, role?: string | null,
 *     canWrite?: boolean | null, reason?: string, readOnlyRole?: string[] }} Health
 */

/** @typedef {{ label: string, text: string }} Labelled */

/**
 * @typedef {{ id: string, digest: string, askedAt: string, expiresAt: string, class: string, connection: string,
 *     summary: string, facts: Labelled[], statements: Labelled[], arguments: Labelled[], warnings: string[] }} Asked
 */

/** @typedef {'waiting' | 'running' | 'done' | 'failed' | 'declined' | 'gone'} Stage */

/**
 * A request, from when it appears until long after it was answered. `tag` marks one from a query box.
 * @typedef {{ request: Asked, stage: Stage, outcome?: string, tag?: string }} Entry
 */

/**
 * @typedef {{ version: string, projects: string[], activity: string, waiting: string[],
 *     notes: { id: string, tag: string, state: Stage, outcome?: string }[] }} Watched
 */

/**
 * @typedef {{ time: string, asker: string, folder: string, connection?: string, target: string, class: string,
 *     statement: string, statementCut?: boolean, action?: string, collection?: string, decision: string,
 *     outcome: string, rows?: number, affectedRows?: number, elapsedMs?: number }} LogRecord
 */

/** @typedef {{ label: string, kind: string, isView: boolean, rowEstimate?: number }} TableHeading */

/**
 * @typedef {{ columns: string[], table: string, otherColumns: string[], onDelete?: string, onUpdate?: string,
 *     isInferred: boolean }} Link
 */

/**
 * @typedef {{ name: string, type?: string, isNullable: boolean, default?: string, generated?: string,
 *     comment?: string, values: string[] }} Column
 */

/**
 * @typedef {TableHeading & { comment?: string, definition?: string, sampled: number, primaryKey: string[],
 *     columns: Column[], indexes: { name?: string, parts: string[], role?: string, detail?: string }[],
 *     constraints: { name?: string, definition?: string }[], references: Link[], referencedBy: Link[] }} Table
 */

/**
 * One of the page's views. `show` is called each time that it comes into sight.
 * @typedef {{ name: string, title: string, element: HTMLElement, show?: () => void }} View
 */

export {};
