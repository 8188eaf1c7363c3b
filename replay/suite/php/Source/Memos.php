<?php

declare(strict_types=1);

namespace Asis\Source;

use Asis\Runtime\ProjectRoot;

/**
 * Tells from a class's source whether a property is only a memo: each method that gives it a value
 * looks for one first, works the value out itself, and uses what is stored. A static one may also
 * be filled ahead of time, with values that are worked out. In doubt it is none.
 */
final class Memos
{
    private const SUBSCRIPTS = '(?<subscripts>(?:\[(?:[^][]++|(?&subscripts))*\])*+)';
    private const ASSIGNMENT = '(?<operator>(?:\?\?|\*\*|<<|>>|[-+*/.%&|^])?=(?![=>])|\+\+|--)?+';
    private const CHANGES_IN_PLACE = '(?:\+\+|--|(?<!&)&|\b(?:array_(?:push|pop|shift|unshift|splice|walk)|\w*sort)\()';

    /** @var array<string, bool> */
    private static array $known = [];

    /** @param class-string $class That of the object, which may be a subclass with methods of its own. */
    public static function includes(\ReflectionProperty $property, string $class): bool
    {
        return self::$known["$class $property->class $property->name"] ??= self::judge($property, $class);
    }

    private static function judge(\ReflectionProperty $property, string $class): bool
    {
        $name = preg_quote($property->name, '#');
        $mention = ($property->isStatic() ? "\\w+::\\\$$name" : "\\\$\\w+->$name") . '\b(?!\()';
        $fills = 0;
        for ($owner = new \ReflectionClass($class); $owner; $owner = $owner->getParentClass()) {
            foreach ($owner->getMethods() as $method) {
                if ($method->class === $owner->name && $method->isUserDefined() && !$method->isConstructor()) {
                    $count = self::fillsIn($method, $property, $mention);
                    if ($count === null) {
                        return false;
                    }
                    $fills += $count;
                }
            }
        }
        return $fills > 0;
    }

    /** How often it fills the memo. Null if it writes the property in any other way but to empty it. */
    private static function fillsIn(\ReflectionMethod $method, \ReflectionProperty $property, string $mention): ?int
    {
        $code = self::code($method, $property->name);
        if ($code === null || preg_match('#' . self::CHANGES_IN_PLACE . "$mention#", $code)) {
            return null;
        }
        $use = "#(?<=(?<before>.))$mention" . self::SUBSCRIPTS . self::ASSIGNMENT . '(?=(?<value>[^;]*))#';
        preg_match_all($use, $code, $uses, PREG_SET_ORDER);
        $tested = "#(?:isset\\(|empty\\(|is_null\\(|key_exists\\([^;{]*,|null[!=]==?|if\\(!?)$mention"
            . "|$mention(?:\\[[^;]*?\\])?(?:[!=]==?null|\\?\\?)#i";
        $handedIn = '#^\$(?!this\b)(\w+)(?:$|[()])#';
        $isUnchanged = static fn (string $name): bool => !preg_match("#[;{}]\\\$$name=(?!=)#", $code);
        $parameters = array_filter(array_column($method->getParameters(), 'name'), $isUnchanged);
        $fills = 0;
        foreach ($uses as ['before' => $before, 'subscripts' => $keys, 'operator' => $operator, 'value' => $value]) {
            if ($operator === '' || ($operator === '=' && $keys === '' && preg_match('#^(?:null|\[])$#i', $value))) {
                continue;
            }
            $isUsed = !str_contains(';{})', $before) || preg_match("#\\breturn\\b[^;]*$mention#", $code);
            $isOwn = !(preg_match($handedIn, $value, $it) && in_array($it[1], $parameters, true))
                && !preg_match("#$mention#", $value);
            $isFill = in_array($operator, ['=', '??='], true) && !str_contains($keys, '[]');
            $isOnDemand = $isUsed && preg_match($tested, $code);
            $isAhead = $property->isStatic() && $keys !== '' && str_contains($value, '(');
            if (!$isFill || !$isOwn || !($isOnDemand || $isAhead)) {
                return null;
            }
            $fills += (int) $isOnDemand;
        }
        return $fills;
    }

    /** Without comments, strings, and spaces but between words. Empty if it lacks the name, null if it is unknown. */
    private static function code(\ReflectionMethod $method, string $name): ?string
    {
        static $lastFile = null, $lines = false;
        $file = ProjectRoot::asToday((string) $method->getFileName());
        if ($file !== $lastFile) {
            [$lastFile, $lines] = [$file, is_file($file) ? file($file) : false];
        }
        if ($lines === false) {
            return null;
        }
        $first = $method->getStartLine() - 1;
        $text = implode('', array_slice($lines, $first, $method->getEndLine() - $first));
        $code = '';
        foreach (str_contains($text, $name) ? \PhpToken::tokenize("<?php $text") : [] as $token) {
            $code .= match (true) {
                $token->is([T_CONSTANT_ENCAPSED_STRING, T_ENCAPSED_AND_WHITESPACE]) => "''",
                $token->isIgnorable() => ' ',
                default => $token->text,
            };
        }
        return preg_replace('#(?<!\w) +| +(?![\w$])#', '', preg_replace('# +#', ' ', $code));
    }
}
