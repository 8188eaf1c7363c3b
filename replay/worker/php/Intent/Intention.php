<?php

declare(strict_types=1);

namespace Asis\Worker\Intent;

use Asis\Fixtures\Outcome;

/** Works out the value that a broken invariant asks for, where the part that fails is an equation. */
final class Intention
{
    private const CONJUNCTIONS = [T_BOOLEAN_AND, T_LOGICAL_AND];
    private const EQUALS = [T_IS_IDENTICAL, T_IS_EQUAL];

    /** What binds more loosely than `&&`, and what else binds no tighter than `===`. */
    private const BELOW_AND = [T_BOOLEAN_OR, T_LOGICAL_OR, T_LOGICAL_XOR, T_COALESCE, '?', T_DOUBLE_ARROW];
    private const BELOW_EQUALS = ['&', '|', '^', T_IS_NOT_IDENTICAL, T_IS_NOT_EQUAL, T_SPACESHIP];

    private const OUTCOME = ['output', 'exception', 'printed', 'after'];

    /** Such as `returns 200`. Null if the invariant names no one value. */
    public static function of(string $code, Facts $facts): ?string
    {
        $read = static fn (string $part): Condition => new Condition($part, $facts->callee);
        try {
            $parts = self::split($code, self::CONJUNCTIONS, self::BELOW_AND);
            foreach (count($parts) > 1 ? $parts : [] as $part) {
                if (!$read($part)->value($facts)) {
                    return self::of($part, $facts);
                }
            }
            $sides = array_map($read, self::split($code, self::EQUALS, [...self::BELOW_AND, ...self::BELOW_EQUALS]));
            $isJudged = static fn (Condition $side): bool => array_filter(self::OUTCOME, $side->mentions(...)) !== [];
            $judged = array_keys(array_filter($sides, $isJudged));
            return count($parts) === 1 && count($sides) === 2 && count($judged) === 1
                ? self::words($sides[$judged[0]], $sides[1 - $judged[0]]->value($facts), $facts)
                : null;
        } catch (\RuntimeException | Mistake) {
            // A part that cannot be worked out alone leaves the invariant to speak for itself.
            return null;
        }
    }

    private static function words(Condition $judged, mixed $wanted, Facts $facts): string
    {
        $shown = Likeness::shown($wanted);
        $isOutput = $judged->code === '$' . array_search('output', Facts::variables($facts->callee), true);
        $isPlain = !is_array($wanted) && !is_object($wanted) && (!is_string($wanted) || strlen($wanted) < 60);
        if ($isOutput && ($isPlain || $facts->ending() !== Outcome::RETURNED)) {
            return "returns $shown";
        }
        return Likeness::difference($wanted, $judged->value($facts), $judged->code) ?? "$judged->code should be $shown";
    }

    /**
     * The operands of the outermost `$operators`, or the whole if one of `$looser` stands beside those.
     *
     * @param list<int|string> $operators
     * @param list<int|string> $looser
     * @return non-empty-list<string>
     */
    private static function split(string $code, array $operators, array $looser): array
    {
        [$parts, $depth, $outermost] = [[''], 0, []];
        foreach (array_slice(\PhpToken::tokenize("<?php $code"), 1) as $token) {
            $isText = $token->is([T_ENCAPSED_AND_WHITESPACE, T_CONSTANT_ENCAPSED_STRING]);
            $depth -= (int) (!$isText && $token->is([')', ']', '}']));
            if ($depth === 0 && !$token->isIgnorable()) {
                $outermost[] = $token->text;
                if (!$isText && $token->is($looser)) {
                    return [$code];
                }
            }
            if ($depth === 0 && $token->is($operators)) {
                $parts[] = '';
            } else {
                $parts[count($parts) - 1] .= $token->is([T_COMMENT, T_DOC_COMMENT]) ? ' ' : $token->text;
            }
            $depth += (int) (!$isText && $token->is(['(', '[', '{', '${', '#[']));
        }
        $parts = array_map(trim(...), $parts);
        return $outermost === ['(', ')'] ? self::split(substr($parts[0], 1, -1), $operators, $looser) : $parts;
    }
}
