"""Seeded random operations for a schema: aliases, fragments, directives and arguments, good and bad."""

from graphql import (
    get_named_type,
    get_nullable_type,
    is_enum_type,
    is_input_object_type,
    is_leaf_type,
    is_list_type,
    is_object_type,
    is_required_argument,
    is_required_input_field,
)


class Operations:
    """`scalars` maps an argument's or a scalar's name to the literals to pick from."""

    def __init__(self, schema, random, scalars):
        self.schema, self.random, self.scalars = schema, random, scalars

    def _literal(self, name, type):
        type, random = get_nullable_type(type), self.random
        if is_list_type(type):
            return f"[{', '.join(self._literal(name, type.of_type) for _ in range(random.randrange(3)))}]"
        if is_input_object_type(type):
            return f"{{{self._values(type.fields, is_required_input_field)}}}"
        if is_enum_type(type):
            return random.choice(list(type.values))
        return random.choice(self.scalars.get(name) or self.scalars[type.name])

    def _values(self, definitions, is_required):
        chosen = [item for item in definitions.items() if is_required(item[1]) or self.random.random() < 0.3]
        return ", ".join(f"{name}: {self._literal(name, definition.type)}" for name, definition in chosen)

    def _directive(self):
        choices = ["@skip(if: $yes)", "@include(if: $yes)", "@skip(if: $no)", "@include(if: false)"]
        return self.random.choice(choices) if self.random.random() < 0.15 else ""

    def _field(self, type, depth):
        names = [
            name for name, field in type.fields.items() if depth or is_leaf_type(get_named_type(field.type))
        ]
        links = [name for name in names if not is_leaf_type(get_named_type(type.fields[name].type))]
        name = self.random.choice(links if links and self.random.random() < 0.5 else [*names, "__typename"])
        if name == "__typename":
            return name
        field = type.fields[name]
        named, arguments = get_named_type(field.type), self._values(field.args, is_required_argument)
        self._aliases += 1
        alias = f"a{self._aliases}: " if field.args or self._abstract or self.random.random() < 0.2 else ""
        below = "" if is_leaf_type(named) else self._selection(named, depth - 1)
        return f"{alias}{name}{f'({arguments})' if arguments else ''} {self._directive()} {below}"

    def _selection(self, type, depth):
        parts, outer = [], self._abstract
        for _ in range(self.random.randint(1, 4)):
            self._abstract = outer or not is_object_type(type)
            on = type if is_object_type(type) else self.random.choice(self.schema.get_possible_types(type))
            chance = self.random.random()
            if chance < 0.12:
                body = self._selection(on, depth)
                self._fragments.append(f"fragment F{len(self._fragments)} on {on} {body}")
                parts += [f"...F{len(self._fragments) - 1} {self._directive()}"] * self.random.randint(1, 2)
            elif chance < 0.2 or on is not type:
                parts.append(f"... on {on} {self._directive()} {{ {self._field(on, depth)} }}")
            else:
                parts.append(self._field(type, depth))
        self._abstract = outer
        return f"{{ {' '.join(parts)} }}"

    def next(self, kind="query", depth=4):
        self._fragments, self._aliases, self._abstract = [], 0, False
        root = self.schema.query_type if kind == "query" else self.schema.mutation_type
        body = self._selection(root, depth)[1:]
        head = f"{kind}($yes: Boolean! = true, $no: Boolean! = false)"
        return f"{head} {{ t: __typename @skip(if: $no) @include(if: $yes) {body} {' '.join(self._fragments)}"
