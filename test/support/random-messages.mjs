const INTEGERS = ['int32', 'int64', 'uint32', 'uint64', 'sint32', 'sint64', 'fixed32', 'sfixed64'];
const SYNTAXES = ['syntax = "proto3";', 'syntax = "proto3";', 'syntax = "proto2";', 'edition = "2023";'];

/** Writes messages that roughly follow MCP's types, as an author with random habits would. */
export class Author {
  declarations = [];
  rules = {};

  constructor(random) {
    this.random = random;
    this.syntax = random.pick(SYNTAXES);
    this.isProto2 = this.syntax.includes('proto2');
    this.optional = this.syntax.startsWith('edition') ? '' : 'optional ';
  }

  /** The label of a field that is not repeated. */
  singular = (mayBeRequired = false) => {
    if (this.isProto2) return mayBeRequired && this.random.chance(40) ? 'required ' : 'optional ';
    return this.random.chance(40) ? this.optional : '';
  };

  message(lines, rule = {}) {
    const name = `M${this.declarations.length}`;
    this.declarations.push(`message ${name} {\n${lines.map((line) => `  ${line}\n`).join('')}}`);
    this.rules[name] = rule;
    return name;
  }

  enumeration(strings) {
    const name = `E${this.declarations.length}`;
    const values = Object.fromEntries(strings.map((json, index) => [`${name}_V${index}`, json]));
    const names = [...(this.random.chance(70) ? [`${name}_UNSPECIFIED`] : []), ...Object.keys(values)];
    this.declarations.push(`enum ${name} { ${names.map((each, index) => `${each} = ${index};`).join(' ')} }`);
    return [name, { values }];
  }

  /** A field's type, and what its rule has to say of it. */
  type(type, depth) {
    const { random } = this;
    const rarely = (other, usual) => (random.chance(15) ? other : usual);
    switch (type.kind) {
      case 'boolean':
        return rarely(random.pick([['google.protobuf.BoolValue'], ['bool', { as: 'negated' }]]), ['bool']);
      case 'integer':
        return rarely(random.pick([['string', { as: 'decimal' }], ['google.protobuf.Duration']]), [
          random.pick(INTEGERS),
        ]);
      case 'number':
        return rarely(
          [random.pick(['float', 'int32']), { as: 'rounded' }],
          [random.pick(['double', 'float', 'int32', 'google.protobuf.DoubleValue'])],
        );
      case 'string':
        if (type.values && random.chance(60)) return this.enumeration(type.values);
        if (type.dateTime && random.chance(60)) return ['google.protobuf.Timestamp'];
        if (random.chance(type.base64 ? 80 : 10))
          return rarely(['bytes', type.base64 ? { as: 'base64-or-text' } : {}], ['bytes']);
        return rarely(
          random.pick([
            ['google.protobuf.StringValue'],
            ['google.protobuf.Struct', { as: 'struct-text' }],
            ['int64', { as: 'decimal' }],
          ]),
          ['string'],
        );
      case 'shape':
        return [depth < 4 && random.chance(85) ? this.shape(type, depth + 1) : this.freeForm(type)];
      case 'any':
        return rarely(['string', { as: 'text-or-json' }], [this.freeForm(type)]);
      default:
        return [(type.kind === 'union' && depth < 4 && this.union(type, depth)) || this.freeForm(type)];
    }
  }

  freeForm({ kind }) {
    const own = { object: ['google.protobuf.Struct'], array: ['google.protobuf.ListValue'] }[kind] ?? [];
    return this.random.pick(['string', 'bytes', 'google.protobuf.Value', ...own]);
  }

  union(type, depth) {
    const { random } = this;
    const arms = type.arms.filter(({ kind }) => kind !== 'array' && kind !== 'null' && random.chance(80));
    const isOneof = random.chance(70);
    const fields = {};
    const lines = arms.map((arm, index) => {
      const [name, rule] = arm.kind === 'shape' ? [this.shape(arm, depth + 1)] : this.type(arm, depth);
      fields[`arm${index}`] = { ...rule, json: '.', when: arm.name ?? arm.kind };
      return `${isOneof ? '' : this.singular()}${name} arm${index} = ${index + 1};`;
    });
    return arms.length > 0 && this.message(isOneof ? ['oneof kind {', ...lines, '}'] : lines, { fields });
  }

  shape(shape, depth, members = shape.members) {
    const { random } = this;
    const rule = { fields: {}, refuse: {}, drop: {}, supply: {} };
    const lines = [];
    const add = (type, fieldRule, options = '') => {
      rule.fields[`f${lines.length}`] = fieldRule;
      lines.push(`${type} f${lines.length} = ${lines.length + 1}${options};`);
    };
    const place = ({ name, type, required }, path) => {
      const json = path + name;
      if (type.kind === 'const') return random.chance(20) && add(`${this.singular(true)}string`, { json });
      if (type.kind === 'string' && random.chance(4)) rule.supply[json] = type.values?.[0] ?? 'given';
      if (!required && random.chance(25)) return;
      if (type.kind === 'shape' && !path && random.chance(15)) {
        if (!required && random.chance(50)) add(`${this.singular()}bool`, { json });
        return type.members.forEach((inner) => place(inner, `${json}.`));
      }
      const isCollection = (type.kind === 'array' || type.kind === 'map') && random.chance(85);
      const [item, conversion] = this.type(isCollection ? type.items : type, depth);
      const label = isCollection ? 'repeated ' : this.singular(required);
      add(
        isCollection && type.kind === 'map' ? `map<string, ${item}>` : label + item,
        { ...conversion, json, zero: random.pick(['absent', 'value']) },
        item === 'bool' && this.isProto2 && random.chance(40) ? ` [default = ${random.chance(50)}]` : '',
      );
      if (random.chance(95)) rule[random.pick(['refuse', 'drop'])][json] = 'it does not fit';
    };
    const split = members.length > 2 && random.chance(20) ? 2 : 0;
    if (split) add(this.singular() + this.shape(shape, depth + 1, members.slice(0, split)), { json: '.' });
    for (const member of members.slice(split)) place(member, '');
    if (random.chance(8)) add(`${this.singular(true)}string`, { const: random.pick(['', 'v1']) });
    if (random.chance(8)) add(`${this.singular()}int64`, { [random.pick(['drop', 'refuse'])]: 'ours alone' });
    if (members === shape.members && random.chance(35)) add(`${this.singular()}string`, { rest: true });
    return this.message(lines, rule);
  }
}
