<?php

declare(strict_types=1);

namespace Asis\Worker\Stories;

use Asis\Calls\Interceptor;
use Asis\Calls\Story;
use Asis\Failures\Unavailable;
use Asis\Fixtures\Observation;
use Asis\Fixtures\Outcome;
use Asis\Values\Insides;
use Asis\Values\Node;
use Asis\Values\Properties;
use Asis\Values\Tag;
use Asis\Values\Viewpoint;
use Asis\Worker\Protocol\Encoder;

/** Describes what a driver's calls are given and what comes of them, as far as that is news after the calls before. */
final class Describer
{
    /** Up to this many values, it looks far into the objects that it knows. */
    private const EFFORT = 500_000;

    public readonly Viewpoint $view;

    /** How many it has described. */
    public int $values = 0;

    public function __construct(private readonly Driver $driver, private readonly SharedState $state)
    {
        $this->view = new Viewpoint($driver->has(...), effort: self::EFFORT);
    }

    /** Fills in new values whole, and of known ones what the driver has assigned. */
    public function give(Crossing $crossing): void
    {
        [$step, $state, $view] = [$crossing->step, $this->state->given(), $this->view];
        $step->settings = $state['ini'] ?? [];
        unset($state['ini']);
        $view->ofNewClosure = $this->driver->closure(...);
        $groups = [[$crossing->receiver], $crossing->input, ...array_values($state)];
        [$terms, $nodes] = $this->look($groups);
        // Such as a date or a container that the driver has changed, which is then given anew.
        $isRemade = static fn (Node $node, int $id): bool
            => isset($view->known[$id], $view->met[$id]) && !$node->isAssignableTo($view->known[$id]);
        if ($remade = array_filter($nodes, $isRemade, ARRAY_FILTER_USE_BOTH)) {
            array_map($view->rename(...), array_intersect_key($view->met, $remade));
            [$terms, $nodes] = $this->look($groups);
        }
        [$step->receiver, $step->input] = [$terms[0][0], $terms[1]];
        $step->state = array_combine(array_keys($state), array_slice($terms, 2));
        foreach ($this->news($nodes) as $id => $node) {
            $step->nodes[$id] = $this->given($node, $view->known[$id] ?? null, $view->met[$id] ?? null);
        }
        $step->declarations = $this->declarationsFor($step);
        foreach ($step->nodes as $id => $node) {
            $view->known[$id] = $node->assignedTo($view->known[$id] ?? null);
        }
        $made = array_intersect_key($view->met, $step->nodes);
        $view->hold([...$made, $crossing->receiver, ...array_values($crossing->input)]);
    }

    /** @return array<string, mixed> The whole step, as JSON. */
    public function conclude(Crossing $crossing, mixed $result, bool $isThrown = false, string $printed = ''): array
    {
        [$state, $outcome] = [$this->state->left($crossing->step->function === Story::LOAD), new Outcome()];
        $this->view->ofNewClosure = null;
        [$terms, $nodes] = $this->look([[$result, $crossing->receiver], $crossing->input, ...array_values($state)]);
        $outcome->ending = $isThrown ? Outcome::THREW : Outcome::RETURNED;
        [$outcome->value, $outcome->printed, $outcome->nodes] = [$terms[0][0], $printed, $this->news($nodes)];
        $outcome->state = array_combine(array_keys($state), array_slice($terms, 2));
        $shown = $outcome->nodes[Tag::target($outcome->value) ?? ''] ?? null;
        if ($shown && Insides::areUnknown($shown, null) && !in_array($shown->label, ['Closure', 'Generator'], true)) {
            throw Unavailable::unusable('nothing would show a change in its result');
        }
        $json = Encoder::given($crossing->step) + Encoder::stepOutcome($outcome, $this->view->known);
        $this->view->hold([$result]);
        foreach ($crossing->step->input as $term) {
            isset($this->view->variables[$id = Tag::target($term) ?? '']) && $this->view->forgetVariable($id);
        }
        return $json;
    }

    /**
     * @param array<int, Node> $nodes
     * @return array<int, Node>
     */
    private function news(array $nodes): array
    {
        $isNews = fn (Node $node, int $id): bool => !($this->view->known[$id] ?? null)?->isSameAs($node);
        return array_filter($nodes, $isNews, ARRAY_FILTER_USE_BOTH);
    }

    private function given(Node $node, ?Node $known, mixed $value): Node
    {
        if ($known === null && is_object($value) && $this->view->isProjects($value::class)) {
            $isMadeBare = $node->kind === Node::OBJECT && !method_exists($value, '__construct');
            $isMadeBare || throw Unavailable::unusable('no call that was told has made this object');
            $defaults = array_flip(Properties::of($value::class)->atTheirDefaults($node->properties));
            return new Node($node->kind, $node->label, [], array_diff_key($node->properties, $defaults));
        }
        if ($known === null || $node->kind === Node::REFERENCE) {
            return $node;
        }
        return new Node($node->kind, $node->label, [], Encoder::differing($known->properties, $node->properties));
    }

    /** @return array<string, string> */
    private function declarationsFor(Observation $step): array
    {
        $names = array_filter([$step->function, $step->class, ...array_column($step->nodes, 'label')]);
        [$states, $properties] = [array_column($step->nodes, 'state'), array_column($step->nodes, 'properties')];
        $values = [$step->input, $step->state, $properties, array_column($states, 'scope')];
        array_walk_recursive($values, static function (mixed $term) use (&$names): void {
            $text = $term instanceof Tag ? $term->name : $term;
            $names[] = is_string($text) && preg_match('/^[\w\\\\:]{1,200}$/D', $text) ? $text : '';
        });
        $names = array_map(static fn (string $name): string => preg_replace('/\(\.\.\.\)$/', '', $name), $names);
        return $this->driver->declarations(array_unique(array_filter($names)), array_column($states, 'source'));
    }

    /**
     * @param list<array<mixed>> $groups
     * @return array{list<array<mixed>>, array<int, Node>}
     */
    private function look(array $groups): array
    {
        try {
            return $this->view->look($groups, Interceptor::$current?->handles);
        } finally {
            $this->values += $this->view->size;
        }
    }
}
