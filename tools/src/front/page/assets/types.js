// The shapes of what the server sends.

/**
 * `obstacle` says what kept a connection from being made.
 * @typedef {{ error?: { kind: string, message: string, code?: string, detail?: string, position?: number, outcome?: string },
 *     hint?: string, obstacle?: string }} Failure
 */

/**
 * A tool's call. `tag` marks the request that it may become, `download` asks for CSV alone and without caps, and `reveals`
 * for the real values of masked columns.
 * @typedef {{ project: string, tool?: string, arguments: Record<string, unknown>, tag?: string, download?: boolean,
 *     reveals?: boolean }} Call
 */

/**
 * What every tool answers with.
 * @typedef {Failure & { truncated?: boolean, limitReason?: string, notices?: string[], elapsedMs?: number }} Answer
 */

/** @typedef {Map<string, string>} Row each cell's JSON text, by its column */

/** @typedef {{ line: number, status: string, affectedRows?: number, truncated?: boolean }} StatementResult */

/**
 * `text` is the answer as the server wrote it, since parsing reorders and reformats values.
 * @typedef {Answer & { columns?: { name: string, type: string | null }[], rows?: Record<string, unknown>[] | null,
 *     rowCount?: number, affectedRows?: number, nextCursor?: string, masked?: string[], impact?: Impact, approval?: string,
 *     serverMessages?: { level: string, code?: string, message: string, detail?: string, line?: number }[],
 *     serverMessagesLeftOut?: number, results?: StatementResult[], text?: string, csv?: string }} Result
 */

/** @typedef {Answer & { class?: string, reason?: string, writes?: string, lacksWhere?: boolean }} Verdict */

/** @typedef {'sql' | 'documents' | 'keys'} Kind what an engine's statements are about */

/** @typedef {{ title: string, kind: Kind, isFile: boolean, settings: Record<string, string> }} Details */

/**
 * @typedef {Details & { name: string, id: string, host: string | null, port: number | null, database: string | null,
 *     user: string | null, source: string | null, missing: string[], writes: string, stage?: string | null }} Connection
 */

/**
 * @typedef {Answer & { profiles?: Connection[], details?: Record<string, Details>, actions?: string[],
 *     properties?: { name: string, placeholder: string, help: string, isChoice: boolean, isForServers: boolean }[] }} Listing
 */

/**
 * @typedef {Answer & { version?: string, latencyMs?: number, tls?: string, role?: string | null,
 *     canWrite?: boolean | null, reason?: string, readOnlyRole?: string[] }} Health
 */

/**
 * @typedef {{ severity: string, kind: string, subject?: string, evidence?: string, fix?: string, session?: string,
 *     blockedBy?: string[], user?: string, seconds?: number, statement?: string }} Finding
 */

/**
 * @typedef {{ table: string, action: string, rows: number | null, basis: string, via?: string, kind?: string, note?: string,
 *     atMost?: boolean }} Change
 */

/**
 * @typedef {{ summary?: string, undoable?: boolean, whyNot?: string, changes?: Change[], triggers?: string[],
 *     warnings?: string[], statementCount?: number, statements?: StatementImpact[] }} Impact
 */

/** @typedef {Impact & { number: number, line?: number, class: string, start?: string }} StatementImpact */

/** @typedef {{ label: string, text: string }} Labelled */

/**
 * `grant` says what a grant would cover, if this request may come with one.
 * @typedef {{ id: string, digest: string, askedAt: string, expiresAt: string, class: string, connection: string,
 *     project: string, summary: string, facts: Labelled[], statements: Labelled[], arguments: Labelled[], warnings: string[],
 *     purpose?: string, grant?: string, impact?: Impact, impactText?: string }} Asked
 */

/**
 * `state` is "waiting", "running" or the name of an outcome. `tag` marks a request of the page's own.
 * @typedef {{ id: string, state: string, tag?: string, outcome?: string, summary?: string, project?: string }} Note
 */

/**
 * A request, from when it appears until long after it was answered. Its `stage` is its note's state, or "gone".
 * @typedef {Omit<Note, 'state'> & { stage: string, request?: Asked }} Entry
 */

/** @typedef {{ id: string, covers: string, project?: string, expiresAt: string }} Grant */

/** @typedef {{ version: string, projects: string[], activity: string, waiting: string[], notes: Note[], grants?: Grant[] }} Watched */

/**
 * `state` and `title` name what it amounts to, and `count` is the rows that it truly returned or changed.
 * @typedef {{ time: string, asker: string, folder: string, connection?: string, target: string, class: string,
 *     statement: string, statementCut?: boolean, action?: string, collection?: string, decision: string, outcome: string,
 *     code?: string, elapsedMs?: number, undo?: string, revealed?: boolean, state: string, title: string, count?: number }} LogRecord
 */

/** @typedef {{ column: string, test: string, json?: string }} Filter */

/**
 * A place in a table. `starts` has where each page after the first begins, up to the one that is shown.
 * @typedef {{ label: string, order?: string, descends?: boolean, filters?: Filter[], starts?: { offset: number, after?: string }[] }} Spot
 */

/** @typedef {{ name: string, timing?: string, events?: string[], rule?: boolean, disabled?: boolean, definition?: string }} Trigger */

/**
 * @typedef {{ name: string, command: string, roles?: string[], restrictive?: boolean, applies?: boolean, using?: string,
 *     check?: string }} Policy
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
 *     constraints: { name?: string, definition?: string }[], references: Link[], referencedBy: Link[],
 *     triggers?: Trigger[], policies?: Policy[], rowSecurity?: string }} Table
 */

/**
 * One of the page's views. `show` is called each time that it comes into sight. Only under one that `follows` may the
 * project change by itself.
 * @typedef {{ name: string, title: string, element: HTMLElement, show?: () => void, follows?: boolean }} View
 */

export {};
