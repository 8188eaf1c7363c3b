<?php

function use_document(): string
{
    $document = new DOMDocument('1.0', 'UTF-8');
    $document->formatOutput = true;
    $order = $document->appendChild($document->createElement('order'));
    $order->setAttribute('id', '17');
    $order->appendChild($document->createElement('item', 'tea'));
    file_put_contents('order.xml', $document->saveXML());
    return (new DOMXPath($document))->evaluate('string(//item)');
}

function use_writer(): string
{
    $writer = new XMLWriter();
    $writer->openMemory();
    $writer->writeElement('total', '750');
    return $writer->outputMemory() . simplexml_load_string(file_get_contents('order.xml'))['id'];
}
