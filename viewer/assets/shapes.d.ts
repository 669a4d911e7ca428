// The records that viewer/page/ writes. Records and pieces are known by numbers: see store.js.

type Piece = number;
/** 0 where there is none, or it did not fit. */
type RecordOf<_Shape> = number;

interface Root {
  version: string;
  name: string;
  /** The capture's path, quoted for a shell. */
  word: string;
  /** Likewise, that of the capture that it is compared with. */
  otherWord?: string;
  /** The user's options, for a shell, each after a space. */
  types: string;
  tolerance: string;
  /** The results are of calls that were edited. */
  edited: boolean;
  program: string;
  started: number;
  settings: string[];
  stopped?: string;
  damaged: number;
  budget: number;
  chunk: number;
  states: string[];
  verdicts: string[];
  devices: { number: number; name: string }[];
  builds: { number: number; state: string; record: RecordOf<Build> }[];
  launches: Launch[];
  columns: Piece[];
  history: RecordOf<{ commands: string[]; columns: Piece[] }>;
  /** What belongs to no call of this capture. */
  others: RecordOf<Results | Explanation>[];
  othersBad: number;
  othersLeftOut: number;
  /** Each one's last record, and its piece. */
  batches: [number, Piece][];
}

interface Launch {
  kernel: string;
  global: number[] | null;
  local: number[] | null;
  offset: number[] | null;
}

interface Details {
  setup: RecordOf<Setup>;
  /** Of the arguments that have no summary, in order. */
  values: string[];
  sequence: number;
  thread: number;
  remark: string;
  /** Regions. */
  changed: number[];
  /** For each extent, the elements in a row and what tells so. */
  widths: [number, string?][];
}

interface Setup {
  arguments: { name: string; declared: string; summary?: string; extent?: number }[];
  extents: Extent[];
  signature: string;
  /** Like the root's, but only for this kernel. */
  types: string;
  device: number;
  build: RecordOf<Build>;
  home?: { build: number; file: string; line: number };
  untyped?: string;
  site: string[];
}

interface Extent {
  label: string;
  argument?: number;
  region: number;
  /** In the region. */
  offset: number;
  size: number;
  allocation: number;
  /** In the allocation. */
  start: number;
  type: RecordOf<ElementType>;
  image?: [number, number, number];
}

interface ElementType {
  name: string;
  size: number;
  fields: { scalar: string; offset: number; count: number; channels?: string; names: string[] }[];
}

interface Portrait {
  versions: PortraitVersion[];
  overview?: { tile: number; picks: Piece; layers: { samples: Piece; marks: Piece }[] };
  error?: string;
}

interface PortraitVersion {
  label: string;
  compared: boolean;
  base?: number;
  nans: number;
  infinities: number;
  lowest?: string;
  highest?: string;
  differing: number;
  /** The bytes that differ where the type has padding, in a buffer that is no array of it. */
  hidden: number;
  first?: number;
  worst?: number;
  /** Each one's index in the region, and its piece. */
  chunks: [number, Piece][];
}

interface StoredText {
  piece?: Piece;
  missing?: string;
}

interface SourceFile extends StoredText {
  build: number;
  header: number;
  name: string;
}

interface Build {
  steps: { number: number; kind: string; state: string; error?: string; options: string; log?: StoredText }[];
  files: SourceFile[];
}

interface Finding {
  kind: string;
  message: string;
  count: number;
  arg?: string;
  line?: number;
  source?: string;
  places: { build: number; header: number; line: number }[];
}

interface Result {
  call: number | null;
  build?: number;
  other_call?: number;
  inputs_differ?: boolean;
  kernel: string;
  device: string;
  verdict: string;
  remark: string;
  text: string;
  findings: Finding[];
  differences?: {
    arg: string;
    arg_index?: number;
    type: string;
    first: { index: number };
    worst: { index: number };
  }[];
}

interface Results {
  results: Result[];
  earlier: RecordOf<Results>;
}

interface Explanation {
  cause: string;
  /** 0 if it is of a call. */
  build: number;
  findings: Finding[];
  text: string;
}
