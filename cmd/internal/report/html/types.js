// What the Go files view_*.go give the page. Times and lengths are in milliseconds. This file is only for the type check.

/** @typedef {'page' | 'ticket' | 'unproven' | 'fine'} Standing */
/** @typedef {{name: string, text: string}} Field */
/** @typedef {{heading: string[], rows: string[][]}} Figures */
/** @typedef {{at: number, text: string, source?: string}} Evidence */
/** @typedef {{rule: string, severity: string, message: string, next: string, evidence?: Evidence[]}} Finding */
/** @typedef {{words: string, nodes: {node: string, traceID: string}[]}} Relatives */

/**
 * @typedef {object} Step
 * @property {string} name
 * @property {string} [pod]
 * @property {number} start
 * @property {number} end
 * @property {string} took
 * @property {string} [fault]
 * @property {boolean} [expected]
 * @property {boolean} [inferred]
 */

/**
 * @typedef {object} Cost
 * @property {string} namespace
 * @property {string} name
 * @property {string} kind
 * @property {number} [pods]
 * @property {number} [workLost]
 * @property {number} [down]
 * @property {number} [unseen]
 * @property {[number, number][]} [outages]
 */

/**
 * @typedef {object} Card
 * @property {string} trace
 * @property {string} name
 * @property {string} [cluster]
 * @property {string} [pool]
 * @property {string} cause
 * @property {boolean} [planned]
 * @property {string} status
 * @property {Standing} standing
 * @property {string} [harm]
 * @property {number} start
 * @property {number} from
 * @property {number} to
 * @property {string} lasted
 * @property {number} [took]
 * @property {number} [leaving]
 * @property {number} [moved]
 * @property {Step[]} [bars]
 * @property {{rule: string, severity: string, at: number}[]} [pins]
 * @property {Cost[]} [costs]
 * @property {{waiting: string, next: string, blocked?: boolean}} [open]
 * @property {string} text
 */

/**
 * @typedef {object} Details
 * @property {string} trace
 * @property {Field[]} fields
 * @property {Relatives[]} [related]
 * @property {Step[]} [steps]
 * @property {Figures} [impact]
 * @property {Finding[]} [findings]
 * @property {Field[]} [notes]
 * @property {Evidence[]} [evidence]
 */

/**
 * @typedef {object} Rotation
 * @property {string} id
 * @property {string} title
 * @property {string} progress
 * @property {number} done
 * @property {number} underWay
 * @property {number} toGo
 * @property {Field[]} fields
 * @property {string[]} traces
 */

/** @typedef {{id: string, label: string, message: string, names: string, next: string, traces: string[]}} Series */
/** @typedef {{headline: string, nodes: {name: string, status: string, severity?: string, next?: string}[]}} Births */
/** @typedef {{headline: string, findings: Finding[], notes?: string[]}} Forecast */

/**
 * @typedef {object} Summary
 * @property {string} headline
 * @property {string} version
 * @property {boolean} [redacted]
 * @property {boolean} [team]
 * @property {string} [doubt]
 * @property {string[]} [skipped]
 * @property {Rotation[]} [rotations]
 * @property {Births} [births]
 * @property {Forecast} [forecast]
 * @property {Series[]} [series]
 */

/** @typedef {{state: 'loading' | 'live' | 'lost', text: string}} Status */
/** @typedef {{version: number, status: Status, summary: Summary, cards: Card[], all: string[] | null}} Changes */
